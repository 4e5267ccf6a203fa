import { z } from 'zod';
import { ID_PATTERN } from '../ids.js';
import { DECLARED_NAME_PATTERN, idOfName, isOpaqueName } from '../names.js';

// Bodies are permanent, so they are built from these fields, numbers and enumerations: never from free text.

export const id = z.string().regex(ID_PATTERN);

/** A name that the contract declares, or `#` and the id of the `name` entry that holds it. */
export const name = z
  .string()
  .refine((text) => (isOpaqueName(text) ? ID_PATTERN.test(idOfName(text)) : DECLARED_NAME_PATTERN.test(text)));

/** 32 bytes in base64url. */
export const digest = z.string().regex(/^[\w-]{43}$/);

/** An Ed25519 signature in base64url. */
export const signature = z.string().regex(/^[\w-]{86}$/);

/** `group` finds it in the index. Each of its `parts` has a digest for each form of that value. */
export const businessKey = z.strictObject({ group: id, parts: z.array(z.array(id)) });

export const count = z.int().nonnegative();

/** Milliseconds since 1970, on the ledger's clock. */
export const time = z.int().nonnegative();
