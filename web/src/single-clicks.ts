/** But for the buttons that step through a list, which are meant to be pressed quickly. */
const CONTROLS = "a, button:not(.steps > *), summary, input[type=checkbox]";

/**
 * The second half of a double click would reverse the first, or press whatever has taken its place. So it reaches no
 * control on any page. Text can still be selected by one.
 */
export function ignoreDoubleClicks(): void {
  const ignore = (event: MouseEvent): void => {
    if (event.detail < 2 || !(event.target instanceof Element && event.target.closest(CONTROLS))) return;
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("click", ignore, { capture: true });
}
