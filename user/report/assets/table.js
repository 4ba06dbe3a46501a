/* A table that can be sorted, filtered and searched, and shows its rows a page at a time. */
/* global element, whole, search, remembered */
/* exported table */

const ROWS_AT_ONCE = 100;

/*
 * A column has a `title`, a `value` to sort by, and optionally a `cell` to show and a `style`.
 * A row is searched by its `text`, and by its `spans` of lines. `filters` are pairs of a label and
 * a test. Rows start in the order of the first column.
 */
function table({ rows, columns, text, spans = () => [], filters = [], limit = ROWS_AT_ONCE }) {
	const body = element("tbody");
	const footer = element("p.dim");
	const firstSign = index => columns[index].style === ".number" ? -1 : 1;
	const state = remembered({ column: 0, sign: firstSign(0), filter: 0, shown: limit });
	const headers = columns.map((column, index) => element(`th${column.style || ""}`,
		element("button", { type: "button", onclick: () => sortBy(index) }, column.title)));
	const buttons = filters.map(([label], index) => element("button.action", {
		type: "button",
		onclick: () => {
			state.filter = index;
			draw();
		},
	}, label));
	let sorted;

	function drawCell(column, row) {
		const cell = element(`td${column.style || ""}`, (column.cell || column.value)(row));

		cell.dataset.title = column.title;
		return cell;
	}

	function draw() {
		const kept = filters.length ? sorted.filter(filters[state.filter][1]) : sorted;
		const found = search.words.length ? kept.filter(row => search.matches(text(row), () => spans(row))) : kept;

		buttons.forEach((button, index) => { button.ariaPressed = String(index === state.filter); });
		body.replaceChildren(...found.slice(0, state.shown)
			.map(row => element("tr", columns.map(column => drawCell(column, row)))));
		footer.replaceChildren(found.length ? "" : kept.length ? "Nothing here matches the search." : "None.");
		if (found.length > state.shown)
			footer.append(element("button.action", { type: "button", onclick: showMore }, "Show more"),
				` ${whole(state.shown)} of ${whole(found.length)}`);
	}

	function showMore() {
		const first = state.shown;

		state.shown += 2 * ROWS_AT_ONCE;
		draw();
		(body.rows[first].querySelector("a") || footer.querySelector("button") || body).focus();
	}

	function sort() {
		const { value } = columns[state.column];

		sorted = rows.map(row => [value(row), row])
			.sort(([a], [b]) => state.sign * ((a > b) - (a < b))).map(pair => pair[1]);
		headers.forEach(header => header.removeAttribute("aria-sort"));
		headers[state.column].setAttribute("aria-sort", state.sign < 0 ? "descending" : "ascending");
		draw();
	}

	function sortBy(index) {
		state.sign = state.column === index ? -state.sign : firstSign(index);
		state.column = index;
		sort();
	}

	sort();
	search.listeners.push(draw);
	return [buttons.length > 0 && element("div.actions", buttons),
		element("div.scroller", element("table.listing", element("thead", element("tr", headers)), body)), footer];
}
