// Polling all the time would take most of a test's processor time, so a test moves the clock when there is news.

/** For `pollSeconds`. A jump that comes during a poll starts no other, so this is also the longest wait. */
export const POLL_SECONDS = 5;

export const bringPollForward = (drover) => drover.clock.advance(POLL_SECONDS * 1000);

/** The same object, with a poll after each call of one of its methods. */
export function polledBy(drover, actor) {
  const withPoll =
    (method) =>
    async (...args) => {
      const result = await actor[method](...args);
      await bringPollForward(drover);
      return result;
    };
  return new Proxy(actor, { get: (_, method) => withPoll(method) });
}
