// Makes each script whole: a link stands for the lines that it shares with many others (document/listings.py).
(() => {
  "use strict";
  const links = [...document.querySelectorAll(".atlas pre > a[data-passage]")];
  for (const url of new Set(links.map((link) => link.href))) {
    const script = Object.assign(document.createElement("script"), { src: url.replace(/txt$/, "js") });
    script.onload = () => links.filter((link) => link.href === url).forEach((link) => link.replaceWith(script.passage));
    document.head.append(script);
  }
})();
