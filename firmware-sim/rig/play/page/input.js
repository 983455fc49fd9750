// The keyboard and gamepads, as the bits of the GBA's key register.

const [A, B, SELECT, START, RIGHT, LEFT, UP, DOWN, R, L] = Array.from({ length: 10 }, (_, bit) => 1 << bit);

/** @type {Record<string, number | undefined>} by the key's place, whatever the layout */
const KEYBOARD = {
  KeyX: A, KeyZ: B, Backspace: SELECT, Enter: START, KeyS: R, KeyA: L,
  ArrowRight: RIGHT, ArrowLeft: LEFT, ArrowUp: UP, ArrowDown: DOWN,
};

/** By button of the standard gamepad. A is to the right of B, as on a GBA. */
const BUTTONS = [B, A, 0, 0, L, R, L, R, SELECT, START, 0, 0, UP, DOWN, LEFT, RIGHT];
const TILT = 0.5;

let typed = 0;

/** The keys that are down now. */
export function heldKeys() {
  // A page that is not on localhost may have no gamepads.
  const pads = navigator.getGamepads?.() ?? [];
  return pads.reduce((keys, pad) => keys | (pad ? gamepadKeys(pad) : 0), typed);
}

/** @param {Gamepad} pad */
function gamepadKeys({ buttons, axes: [x, y] }) {
  const stick = (x < -TILT ? LEFT : x > TILT ? RIGHT : 0) | (y < -TILT ? UP : y > TILT ? DOWN : 0);
  return BUTTONS.reduce((keys, key, i) => keys | (buttons[i]?.pressed ? key : 0), stick);
}

/**
 * @param {() => void} changed is called at once, so that no tap falls between two frames
 * @param {(digit: number) => void} chose
 */
export function watchKeyboard(changed, chose) {
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const key = KEYBOARD[event.code];
    const digit = /^(?:Digit|Numpad)(\d)$/.exec(event.code);
    if (digit) chose(Number(digit[1]));
    // A control that was reached with Tab keeps its keys.
    if (!key || document.querySelector(":is(input, .controls button, #restart):focus")) return;
    event.preventDefault();
    typed |= key;
    changed();
  });
  addEventListener("keyup", (event) => {
    typed &= ~(KEYBOARD[event.code] ?? 0);
    changed();
  });
  addEventListener("blur", () => {
    typed = 0;
    changed();
  });
  // One that was clicked gives them back to the game.
  addEventListener("pointerup", () => {
    if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
  });
}
