// A backup's bundle withholds its content, and has the store's encrypted rows beside it, one on each line:
//
//   {"seq":N,"part":N,"names":TEXT,"sealed":BASE64URL}
//
// So anyone can verify its entries, and only the ledger's keys open its content.

import { Lines } from '../model/lines.js';
import { BUNDLE_FORMAT, type Bundle, bytesIn, FILES, type Manifest, payloadLine } from '../proof/bundle.js';
import { encode, utf8 } from '../proof/primitives.js';
import { isCount } from '../proof/proofs.js';
import { PAYLOAD_LINE_BYTES } from '../proof/verifier/bundle-reader.js';
import { objectIn } from '../proof/verifier/text.js';
import type { ContentCipher } from '../store/cipher.js';
import { openPayloads, PART_BITS, type SealedRow } from '../store/sealed-payloads.js';
import { tampered } from './decode.js';

export type { SealedRow };

export const SEALED_PAYLOADS = 'payloads.sealed';

export function sealedLine({ seq, part, names, sealed }: SealedRow): string {
  return JSON.stringify({ seq, part, names, sealed: encode(Buffer.from(sealed), 'base64url') });
}

export function sealedRowIn(line: Uint8Array): SealedRow | undefined {
  const { seq, part, names, sealed: text } = objectIn(line) ?? {};
  const sealed = bytesIn(text);
  const isSound = isCount(seq) && isCount(part) && part < 2 ** PART_BITS && typeof names === 'string';
  return isSound && sealed ? { seq, part, names, sealed } : undefined;
}

/** The bundle as if it had its content in clear, for the verifier. */
export function unsealed(bundle: Bundle, cipher: ContentCipher): Bundle {
  async function* payloads(): AsyncGenerator<Uint8Array> {
    const lines = new Lines(SEALED_PAYLOADS, (await bundle(SEALED_PAYLOADS)) ?? [], PAYLOAD_LINE_BYTES);
    try {
      for (let line = await lines.read(); line; line = lines.take() ?? (await lines.read())) {
        const row = sealedRowIn(line);
        if (!row) throw tampered(`Line ${lines.number} of ${SEALED_PAYLOADS} is damaged`);
        for (const payload of openPayloads(cipher, row)) yield utf8(`${payloadLine(payload)}\n`);
      }
    } finally {
      await lines.close();
    }
  }
  const manifest: Manifest = { format: BUNDLE_FORMAT, payloads: 'included' };
  return (name) => {
    if (name === FILES.manifest) return [utf8(JSON.stringify(manifest))];
    return name === FILES.payloads ? payloads() : bundle(name);
  };
}
