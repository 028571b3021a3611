// The full Chromium listens on a Unix socket, by which a second one would find it, and aborts if it is refused one.
// No switch turns that off. This seccomp filter has the kernel skip those calls and answer 0, so Chromium takes
// descriptor 0 for its socket. No socket is made, and a further filter can allow nothing that the sandbox's own denies.

type Call = "socket" | "bind" | "listen" | "close" | "prctl";

/** The kernel's name for each processor, and its numbers for the calls. */
const PROCESSORS: Partial<Record<NodeJS.Architecture, Record<"arch" | Call, number>>> = {
  x64: { arch: 0xc000003e, socket: 41, bind: 49, listen: 50, close: 3, prctl: 157 },
  arm64: { arch: 0xc00000b7, socket: 198, bind: 200, listen: 201, close: 57, prctl: 167 },
};
/** Offsets in `struct seccomp_data`. */
const FIELD = { call: 0, arch: 4, first: 16, second: 24 };
const [AF_UNIX, SOCK_STREAM] = [1, 1];
const [PR_SET_SECCOMP, MODE_FILTER] = [22, 2];
const [LOAD, JUMP_IF_EQUAL, RETURN] = [0x20, 0x15, 0x06];
const [ANSWER_ZERO, PASS_ON] = [0x00050000, 0x7fff0000];

type Instruction = [code: number, value: number, skipUnlessEqual?: number];

/** A Perl script, since Node cannot make the call, that runs its arguments under the filter. None for an unknown processor. */
export function withoutSingleton(architecture: NodeJS.Architecture): string | undefined {
  const processor = PROCESSORS[architecture];
  if (!processor) return undefined;
  const { arch, socket, bind, listen, close, prctl } = processor;
  const filter = Buffer.concat(
    [
      // Libraries, such as D-Bus, add flags to the type, and so are refused as ever.
      ...skipCall({ arch, call: socket, first: AF_UNIX, second: SOCK_STREAM }),
      ...skipCall({ arch, call: bind, first: 0 }),
      ...skipCall({ arch, call: listen, first: 0 }),
      // It closes a first socket before it asks for the second, and another file would get the number.
      ...skipCall({ arch, call: close, first: 0 }),
      [RETURN, PASS_ON] satisfies Instruction,
    ].map(encode),
  );
  return `my $filter = pack "H*", "${filter.toString("hex")}";
my $program = pack "S x6 P", length($filter) / 8, $filter;
syscall(${prctl}, ${PR_SET_SECCOMP}, ${MODE_FILTER}, $program) == 0 or die "Chromium's filter was refused: $!\\n";
exec { $ARGV[0] } @ARGV or die "$ARGV[0]: $!\\n";
`;
}

function skipCall(match: Partial<typeof FIELD>): Instruction[] {
  const tests = Object.entries(match) as [keyof typeof FIELD, number][];
  const comparisons = tests.flatMap(([field, value], index): Instruction[] => [
    [LOAD, FIELD[field]],
    [JUMP_IF_EQUAL, value, 2 * (tests.length - index) - 1],
  ]);
  return [...comparisons, [RETURN, ANSWER_ZERO]];
}

function encode([code, value, skipUnlessEqual = 0]: Instruction): Buffer {
  const bytes = Buffer.alloc(8);
  bytes.writeUInt16LE(code, 0);
  bytes.writeUInt8(skipUnlessEqual, 3);
  bytes.writeUInt32LE(value, 4);
  return bytes;
}
