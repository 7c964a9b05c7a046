// Opens the folds that a link leads into, and brings a reader who comes back to the same place.
(() => {
  "use strict";
  const PLACE = "atlas-place";
  const SETTLE_MS = 200;
  const folds = () => [...document.querySelectorAll(".atlas details")];
  const frames = () => [...document.querySelectorAll(".atlas-scroll")];

  // A script that fills its part of the page later says so, and sends the event "atlas-filled" when it has.
  const isBusy = () => document.querySelector(".atlas [aria-busy=true]");

  function revealTarget() {
    let id = location.hash.slice(1);
    try {
      id = decodeURIComponent(id);
    } catch {
      return;
    }
    const target = document.getElementById(id);
    if (!target?.closest("details")) return;
    for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
    target.scrollIntoView();
  }

  let timer;
  /** In the page's entry in the history, so that only Back, Forward and a reload find it. */
  function remember() {
    clearTimeout(timer);
    if (isBusy() || !(folds().length || frames().length)) return;
    const place = { open: folds().map((fold) => fold.open), frames: frames().map((frame) => [frame.scrollLeft, frame.scrollTop]), top: scrollY };
    if (JSON.stringify(place) !== JSON.stringify(history.state?.[PLACE])) history.replaceState({ ...history.state, [PLACE]: place }, "");
  }

  function rememberSoon() {
    clearTimeout(timer);
    timer = setTimeout(remember, SETTLE_MS);
  }

  /** A large table adds rows as it is scrolled. */
  function scrollFrame(frame, [left, top]) {
    for (let height = -1; height < frame.scrollHeight && frame.scrollTop < top; ) {
      height = frame.scrollHeight;
      frame.scrollTo({ top, behavior: "instant" });
      frame.dispatchEvent(new Event("scroll"));
    }
    frame.scrollLeft = left;
  }

  function arrive() {
    clearTimeout(timer);
    const place = history.state?.[PLACE];
    if (isBusy()) return;
    if (place?.open.length !== folds().length) return revealTarget();
    folds().forEach((fold, index) => {
      fold.open = place.open[index];
      // A fold may be filled as it opens, and the browser's own event would come too late for the scrolling.
      fold.dispatchEvent(new Event("toggle"));
    });
    if (place.frames.length === frames().length) frames().forEach((frame, index) => scrollFrame(frame, place.frames[index]));
    scrollTo({ top: place.top, behavior: "instant" });
  }

  addEventListener("DOMContentLoaded", () => {
    arrive();
    for (const type of ["hashchange", "atlas-filled"]) addEventListener(type, arrive);
    for (const type of ["scroll", "toggle"]) addEventListener(type, rememberSoon, true);
    addEventListener("click", ({ target }) => target.closest("a") && remember(), true);
  });
})();
