/** The console's page to which a tool server's sign-in returns. */
export const SIGNED_IN_PATH = "/connections/signed-in";
