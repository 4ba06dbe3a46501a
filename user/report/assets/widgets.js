/* What both pages are made of. Data reaches the document only as text nodes and attributes. */
/* exported DATA, search, card, lead, link, meter, table, startPage, percent, whole, magnitude, duration,
   baseName */
"use strict";

const DATA = JSON.parse(document.getElementById("data").textContent);
const ROWS_AT_ONCE = 100;

/* Spells out the characters that would hide or reorder text. */
function visible(text) {
	return text.replace(/[^\P{C}\t]/gu, hidden => `\\u{${hidden.codePointAt(0).toString(16)}}`);
}

/* element("p.dim", { title }, child...). Arrays are flattened; null, false and "" are left out. */
function element(selector, ...content) {
	const [tag, ...classes] = selector.split(".");
	const node = document.createElement(tag);

	node.classList.add(...classes);
	for (const item of content.flat(3)) {
		if (item && item.constructor === Object)
			Object.assign(node, item);
		else if (item)
			node.append(typeof item === "string" ? visible(item) : item);
	}
	return node;
}

function percent(share) {
	if (share > 0 && share < 0.0005)
		return "<0.1%";
	return share >= 0.9995 && share < 1 ? ">99.9%" : `${(100 * share).toFixed(1)}%`;
}

function whole(count) {
	return Math.round(count).toLocaleString("en-US");
}

function magnitude(count) {
	const power = count < 1000 ? 0 : Math.floor(Math.log10(count * 1.0005) / 3);

	return Number((count / 1000 ** power).toPrecision(3)) + " kMGTPE"[power].trim();
}

function duration(seconds) {
	const units = [["days", 86400], ["h", 3600], ["min", 60]];
	const [name, size] = units.find(unit => seconds >= 2 * unit[1]) || ["s", 1];

	return `${(seconds / size).toFixed(seconds < 10 ? 1 : 0)} ${name}`;
}

function baseName(path) {
	return path.slice(path.lastIndexOf("/") + 1);
}

function link(route, text, title) {
	return element("a.code", { href: `#${route}`, title: title || "" }, text);
}

function meter(share, style = "") {
	const fill = element("span");

	fill.style.width = `${100 * share}%`;
	return element(`span.meter${style}`, fill);
}

function card(title, note, ...content) {
	return element("section.card", element("h2", title, note && element("small", note)), content);
}

/* The card at the top of a view. `figures` are pairs of a label and a value, or false. */
function lead(style, content, figures) {
	return element(`section.card.lead${style}`, element("div", content),
		element("dl.figures", figures.filter(Boolean).map(([label, value]) =>
			element("div", element("dt", label), element("dd", value)))));
}

const search = {
	box: document.getElementById("search"),
	words: [],
	listeners: [], /* of the current view */
	matches(text) {
		const lower = text.toLowerCase();

		return this.words.every(word => lower.includes(word));
	},
};

/*
 * A column has a `title`, a `value` to sort by, and optionally a `cell` to show and a `style`.
 * `text` gives what a row is searched by. Rows start in the order of the column `sortedBy`.
 */
function table({ rows, columns, text, sortedBy = 0, limit = ROWS_AT_ONCE }) {
	const body = element("tbody");
	const footer = element("p.dim");
	const isNumeric = column => column.style === ".number";
	const headers = columns.map((column, index) => element(`th${column.style || ""}`,
		element("button", { type: "button", onclick: () => sort(index) }, column.title)));
	let sorted, shown = limit, order = {};

	function draw() {
		const found = search.words.length && text ? sorted.filter(row => search.matches(text(row))) : sorted;

		body.replaceChildren(...found.slice(0, shown).map(row => element("tr", columns.map(column =>
			element(`td${column.style || ""}`, (column.cell || column.value)(row))))));
		footer.replaceChildren(found.length ? "" : rows.length ? "Nothing matches the search." : "None.");
		if (found.length > shown)
			footer.append(element("button.action", { type: "button", onclick: showMore }, "Show more"),
				` ${whole(shown)} of ${whole(found.length)}`);
	}

	function showMore() {
		const first = shown;

		shown += 2 * ROWS_AT_ONCE;
		draw();
		(body.rows[first].querySelector("a") || footer.querySelector("button") || body).focus();
	}

	function sort(index) {
		const { value } = columns[index];
		const sign = order.index === index ? -order.sign : isNumeric(columns[index]) ? -1 : 1;

		order = { index, sign };
		sorted = rows.map(row => [value(row), row])
			.sort(([a], [b]) => sign * ((a > b) - (a < b))).map(pair => pair[1]);
		headers.forEach(header => header.removeAttribute("aria-sort"));
		headers[index].setAttribute("aria-sort", sign < 0 ? "descending" : "ascending");
		draw();
	}

	sort(sortedBy);
	search.listeners.push(draw);
	return [element("div.scroller", element("table.listing", element("thead", element("tr", headers)), body)), footer];
}

function followTheme() {
	const dark = matchMedia("(prefers-color-scheme: dark)");
	const root = document.documentElement;
	const choose = isDark => { root.dataset.theme = isDark ? "dark" : "light"; };

	choose(dark.matches);
	dark.onchange = () => choose(dark.matches);
	document.getElementById("theme").onclick = () => choose(root.dataset.theme !== "dark");
}

/*
 * `views` have a `route`, a `draw` that takes the numbers after it in the address, and a `title` if
 * they have a tab. A search from a view that has nothing to search leads to `searchRoute`.
 */
function startPage(subject, views, searchRoute) {
	const main = document.getElementById("view");
	const tabs = views.filter(view => view.title)
		.map(view => element("a", { href: `#${view.route}` }, view.title));

	function show() {
		const [route, ...numbers] = location.hash.slice(1).split("/");
		const view = views.find(candidate => candidate.route === route) || views[0];

		search.listeners = [];
		main.replaceChildren(...view.draw(...numbers.map(Number)).flat().filter(Boolean));
		for (const tab of tabs)
			tab.ariaCurrent = tab.hash === `#${view.route}` ? "page" : null;
		if (document.activeElement === document.body)
			main.focus({ preventScroll: true });

		const sought = main.querySelector(".is-sought");

		if (sought)
			sought.scrollIntoView({ block: "center" });
		else
			scrollTo(0, 0);
	}

	search.box.oninput = () => {
		search.words = search.box.value.toLowerCase().split(/\s+/).filter(Boolean);
		if (!search.listeners.length)
			location.hash = searchRoute;
		search.listeners.forEach(listener => listener());
	};
	search.box.onkeydown = event => {
		const first = main.querySelector(".listing tbody a");

		if (event.key === "Enter" && first)
			first.click();
	};
	document.onkeydown = event => {
		if (event.key === "/" && event.target !== search.box) {
			event.preventDefault();
			search.box.select();
			search.box.focus();
		}
	};
	document.title = `${visible(subject)} · spgo-bpf`;
	document.getElementById("subject").textContent = visible(subject);
	document.getElementById("tabs").append(...tabs);
	followTheme();
	addEventListener("hashchange", show);
	show();
}
