// A sortable table that shows one page at a time. A column has a title and a function of a row.
function sortableTable(table, pager, columns, rows, classOf, first) {
  const PAGE = 50;
  let [sorted, ascending, start] = [first, true, 0];

  function sort() {
    const value = sorted.value;
    rows.sort((a, b) => {
      const [left, right] = [value(a), value(b)];
      if (left === undefined || right === undefined) return (left === undefined) - (right === undefined);
      return (left < right ? -1 : left > right ? 1 : 0) * (ascending ? 1 : -1);
    });
    turnTo(0);
  }

  function turnTo(position) {
    start = position;
    table.replaceChildren();
    const headings = add(table, "tr");
    for (const column of columns) {
      const order = column !== sorted ? "none" : ascending ? "ascending" : "descending";
      add(headings, "th", {"aria-sort": order}, column.title).onclick = () => {
        [sorted, ascending] = [column, column !== sorted || !ascending];
        sort();
      };
    }
    for (const row of rows.slice(start, start + PAGE)) {
      const line = add(table, "tr", {class: classOf(row)});
      for (const column of columns) add(line, "td", {}, String(column.value(row) ?? ""));
    }
    pager.replaceChildren();
    Object.assign(add(pager, "button", {}, "Previous"), {
      disabled: start === 0,
      onclick: () => turnTo(start - PAGE),
    });
    Object.assign(add(pager, "button", {}, "Next"), {
      disabled: start + PAGE >= rows.length,
      onclick: () => turnTo(start + PAGE),
    });
    add(
      pager,
      "span",
      {},
      ` ${Math.min(start + 1, rows.length)} to ${Math.min(start + PAGE, rows.length)} of ${rows.length}`,
    );
  }

  sort();
}
