import { paged } from "../api.js";
import { fill, h, region } from "../dom.js";
import { keepFresh, refresh } from "../live.js";
import { button, loading } from "../widgets.js";

/** A live list from a paged route, which grows by a page on request. */
export function liveList(signal, path, draw) {
  let pages = 1;
  const showMore = () => {
    pages += 1;
    refresh();
  };
  const element = region(({ items, more }) => [
    draw(items),
    more && h("div.more", button("", "Show more", showMore)),
  ]);
  fill(element, loading());
  return [element, keepFresh(signal, () => paged(path(), pages, 25), element.show)];
}
