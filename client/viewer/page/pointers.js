// Turns a mouse, a wheel and fingers into pans, zooms and taps.

const LEAST_DRAG = 4;

/**
 * @param {HTMLElement} element
 * @param {{pan: (dx: number, dy: number) => void, zoom: (factor: number, x: number, y: number) => void,
 *   tap: (target: Element) => void}} actions Places are from the element's top left.
 */
export function followPointers(element, { pan, zoom, tap }) {
  /** Where each pressed pointer was last. @type {Map<number, PointerEvent>} */
  const pressed = new Map();
  /** The press, for as long as it may still be a tap. @type {PointerEvent | undefined} */
  let still;

  /** @param {MouseEvent} a @param {MouseEvent} b */
  const distance = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
  /** @param {number} factor @param {MouseEvent} fixed */
  const zoomAt = (factor, fixed) => {
    const { x, y } = element.getBoundingClientRect();
    zoom(factor, fixed.clientX - x, fixed.clientY - y);
  };

  element.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    if (event.isPrimary) pressed.clear();
    still = pressed.size === 0 ? event : undefined;
    pressed.set(event.pointerId, event);
  });
  addEventListener("pointermove", (event) => {
    const last = pressed.get(event.pointerId);
    if (!last || (still && distance(still, event) < LEAST_DRAG)) return;
    still = undefined;
    pressed.set(event.pointerId, event);
    const other = [...pressed.values()].find((it) => it !== event);
    if (other) zoomAt(distance(event, other) / Math.max(1, distance(last, other)), other);
    else pan(event.clientX - last.clientX, event.clientY - last.clientY);
  });
  addEventListener("pointerup", (event) => {
    if (pressed.delete(event.pointerId) && still) tap(/** @type {Element} */ (still.target));
  });
  addEventListener("pointercancel", (event) => pressed.delete(event.pointerId));

  /** A pinch on a touchpad arrives as a wheel with Ctrl held. @param {WheelEvent} event */
  const wheel = (event) => {
    event.preventDefault();
    if (event.ctrlKey || event.metaKey) zoomAt(Math.exp(-Math.max(-25, Math.min(25, event.deltaY)) / 100), event);
    else pan(-event.deltaX, -event.deltaY);
  };
  element.addEventListener("wheel", wheel, { passive: false });
}
