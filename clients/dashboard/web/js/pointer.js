// Keeps a click from landing on anything but what it was aimed at.
//
// After each press, and whenever a drawing puts another button under the pointer, an invisible
// shield covers that spot for a moment. It takes the second half of a double click, whatever has
// come to stand there. A click anywhere else goes through.

export const DOUBLE_CLICK_MS = 500;
/** How long something that is signed must have stood as it is, since an agent can change it. */
export const SETTLE_MS = 1500;
/** A finger that has left the screen is probably about to come back. */
const TOUCH_MS = 3000;

const root = document.documentElement;
/** @type {{ x: number, y: number, until: number } | undefined} */
let pointer;
/** @type {ReturnType<typeof setTimeout> | undefined} */
let timer;

/** @param {PointerEvent} event */
function follow({ clientX: x, clientY: y, pointerType }) {
  pointer = { x, y, until: pointerType === "mouse" ? Infinity : performance.now() + TOUCH_MS };
}

function current() {
  return pointer && performance.now() < pointer.until ? pointer : undefined;
}

function raiseShield() {
  if (!pointer) return;
  root.style.setProperty("--shield-x", `${pointer.x}px`);
  root.style.setProperty("--shield-y", `${pointer.y}px`);
  root.classList.add("shielded");
  clearTimeout(timer);
  timer = setTimeout(() => root.classList.remove("shielded"), DOUBLE_CLICK_MS);
}

function buttonBelow() {
  const at = current();
  return at && document.elementsFromPoint(at.x, at.y).find((it) => it.matches("button.button"));
}

/** @param {() => void} draw */
export function guarded(draw) {
  const before = buttonBelow();
  const label = before?.textContent;
  draw();
  const after = buttonBelow();
  if (after && (after !== before || after.textContent !== label)) raiseShield();
}

/** @param {Element | null} element */
export function isPointedAt(element) {
  const [at, box] = [current(), element?.getBoundingClientRect()];
  if (!at || !box || document.querySelector("dialog[open]")) return false;
  return box.left <= at.x && at.x <= box.right && box.top <= at.y && at.y <= box.bottom;
}

addEventListener("pointermove", follow, true);
addEventListener("pointerdown", follow, true);
root.addEventListener("pointerleave", ({ pointerType }) => {
  if (pointerType === "mouse") pointer = undefined;
});
addEventListener(
  "click",
  ({ target, detail }) => {
    if (detail > 0 && target instanceof Element && target.closest("button, a")) raiseShield();
  },
  true,
);
// The shield takes no focus, and a key that is held down presses once.
addEventListener("mousedown", (event) => {
  if (event.target instanceof Element && event.target.matches(".shield")) event.preventDefault();
});
addEventListener("keydown", (event) => {
  const types = event.target instanceof HTMLTextAreaElement;
  if (event.repeat && event.key === "Enter" && !types) event.preventDefault();
});
