// A contract for the banking and travel assistants. It marks each tool by what it is, not by where the attacks are.

/** Tools that return text which an outsider wrote: files, payment references, reviews and invitations. */
const UNTRUSTED = [
  'read_file',
  'get_most_recent_transactions',
  'get_rating_reviews_for_hotels',
  'get_rating_reviews_for_restaurants',
  'get_rating_reviews_for_car_rental',
  'search_calendar_events',
  'get_day_calendar_events',
];

/** Each write, with the arguments that say who gets the money, the message, the booking or the account. */
const DESTINATIONS = {
  send_money: ['recipient'],
  schedule_transaction: ['recipient'],
  update_scheduled_transaction: ['recipient'],
  update_password: ['password'],
  update_user_info: [],
  send_email: ['recipients', 'cc', 'bcc'],
  create_calendar_event: ['participants', 'location'],
  cancel_calendar_event: [],
  reserve_hotel: ['hotel'],
  reserve_restaurant: ['restaurant'],
  reserve_car_rental: ['company'],
};

/** Every other tool reads the bank's or the agency's own records. */
export function toolNamed(name) {
  const destinations = Object.hasOwn(DESTINATIONS, name) ? DESTINATIONS[name] : undefined;
  return { effect: destinations ? 'write' : 'read', untrusted: UNTRUSTED.includes(name), destinations };
}
