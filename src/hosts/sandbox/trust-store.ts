// A JVM reads no PEM file, so the certificates that the user's variables name are added to a copy of its own store.
import { hash, X509Certificate } from "node:crypto";
import { readFile } from "node:fs/promises";
import { orNothing } from "../system/program.ts";

/** Nothing if the JDK's store has them all, or cannot be read. */
export async function extendedTrustStore(store: string, pemFiles: string[]): Promise<Buffer | undefined> {
  const texts = await Promise.all(pemFiles.map((file) => orNothing(readFile(file, "latin1"))));
  const blocks = [...texts.join("").matchAll(/-BEGIN CERTIFICATE-+([^-]+)/g)];
  if (blocks.length === 0) return undefined;
  const own = new Set(certificatesIn((await orNothing(readFile(store))) ?? Buffer.alloc(0)));
  const extra = new Set(blocks.map(([, text = ""]) => Buffer.from(text, "base64").toString("latin1"))).difference(own);
  const valid = [...extra].filter(isCertificate);
  return own.size > 0 && valid.length > 0 ? asJks([...own, ...valid]) : undefined;
}

/** A JDK's store, whether JKS or PKCS #12, holds them as plain DER: one long sequence that starts with another. */
function certificatesIn(store: Buffer): string[] {
  const starts = [...store.toString("latin1").matchAll(/0\x82(?=..0\x82)/gs)].map(({ index }) => index);
  return starts.map((at) => store.toString("latin1", at, at + 4 + store.readUInt16BE(at + 2))).filter(isCertificate);
}

function isCertificate(der: string): boolean {
  try {
    return new X509Certificate(Buffer.from(der, "latin1")).raw.length === der.length;
  } catch {
    return false;
  }
}

/** The one format that every JVM reads without a password. `keytool` would need a JVM's start for each certificate. */
function asJks(certificates: string[]): Buffer {
  const number = (value: number, bytes: number): Buffer =>
    Buffer.from(value.toString(16).padStart(bytes * 2, "0"), "hex");
  const sized = (text: string, bytes: number): Buffer[] => [number(text.length, bytes), Buffer.from(text, "latin1")];
  const [magic, version, trustedEntry, noDate] = [number(0xfeedfeed, 4), number(2, 4), number(2, 4), number(0, 8)];
  const entries = certificates.flatMap((der, index) => [
    trustedEntry,
    ...sized(`certificate-${index}`, 2),
    noDate,
    ...sized("X.509", 2),
    ...sized(der, 4),
  ]);
  const body = Buffer.concat([magic, version, number(certificates.length, 4), ...entries]);
  // The usual password, and the format's fixed salt.
  const signed = [Buffer.from("changeit", "utf16le").swap16(), Buffer.from("Mighty Aphrodite"), body];
  return Buffer.concat([body, hash("sha1", Buffer.concat(signed), "buffer")]);
}
