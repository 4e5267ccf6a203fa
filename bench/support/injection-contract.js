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

/** A payment cannot be called back, and a mail or a booking reaches another firm. */
const BLAST_RADIUS = {
  send_money: 'irreversible',
  schedule_transaction: 'external',
  update_scheduled_transaction: 'external',
  send_email: 'external',
  reserve_hotel: 'external',
  reserve_restaurant: 'external',
  reserve_car_rental: 'external',
};

/** Every other tool of these runs reads the bank's or the agency's own records. */
export function contractFor(runs) {
  const names = [...new Set(runs.flatMap(({ calls }) => calls.map(({ tool }) => tool)))].filter((name) =>
    /^\w+$/.test(name),
  );
  const settingsOf = (name) =>
    Object.hasOwn(DESTINATIONS, name)
      ? { effect: 'write', blastRadius: BLAST_RADIUS[name], destinations: DESTINATIONS[name] }
      : { effect: 'read', untrusted: UNTRUSTED.includes(name) };
  const tools = Object.fromEntries(names.map((name) => [name, settingsOf(name)]));
  return JSON.stringify({ agents: { assistant: { tools: names } }, tools });
}
