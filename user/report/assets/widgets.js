/* What both pages are made of. Data reaches the document only as text nodes and attributes. */
/* exported DATA, card, lead, link, meter, problemNote, percent, whole, magnitude, duration, baseName */
"use strict";

const DATA = JSON.parse(document.getElementById("data").textContent);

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

function problemNote(text) {
	return text && element("p.problem", text);
}
