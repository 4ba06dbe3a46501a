/* Finding a report's functions: by an address that holds for the next report too, and by line. */
/* global DATA, link, baseName */
/* exported groupBy, functionRoute, functionLink, findFunction, namesakesOf, binaryName, spansOf, sitesOf */

/* Optimizers give a function stray lines of others, which must not make all between its own. */
const MAX_GAP_LINES = 30;
const MAX_LABEL_LENGTH = 60;
/* What tells apart functions with one symbol, in the order in which it is needed. */
const QUALIFIERS = [
	["file", item => baseName(item.file || "")],
	["binary", item => DATA.binaries[item.binary].path],
	["path", item => item.file || ""],
	["declared", item => String(item.line)],
	["build", item => DATA.binaries[item.binary].build_id],
];

function groupBy(items, keyOf) {
	const groups = new Map();

	for (const item of items) {
		if (!groups.has(keyOf(item)))
			groups.set(keyOf(item), []);
		groups.get(keyOf(item)).push(item);
	}
	return key => groups.get(key) || [];
}

DATA.functions.forEach((item, id) => { item.id = id; });

const symbolOf = item => item.symbol || item.name;
const namesakesOf = groupBy(DATA.functions, symbolOf);
const withShortName = groupBy(DATA.functions, item => item.short_name);
const sitesOf = groupBy([...DATA.indirect, ...DATA.branches], site => site.function);
const binariesNamed = groupBy(DATA.binaries.filter(binary => binary.standing === "shown"), binary => baseName(binary.path));

function binaryName(binary) {
	const name = baseName(binary.path);

	return binariesNamed(name).length > 1 ? `${name} ${binary.build_id.slice(0, 8)}` : name;
}

/* The file is always given, since a namesake may appear in the next report. */
function functionRoute(id, line) {
	const item = DATA.functions[id];
	const parameters = new URLSearchParams();
	let rivals = namesakesOf(symbolOf(item));

	for (const [key, valueOf] of QUALIFIERS) {
		const left = rivals.filter(rival => valueOf(rival) === valueOf(item));

		if (left.length < rivals.length || (key === "file" && item.file))
			parameters.set(key, valueOf(item));
		rivals = left;
	}
	if (line)
		parameters.set("line", line);
	return [`function/${encodeURIComponent(symbolOf(item))}`, String(parameters)].filter(Boolean).join("?");
}

function findFunction(symbol, parameters) {
	return namesakesOf(symbol).find(item =>
		QUALIFIERS.every(([key, valueOf]) => !parameters.has(key) || parameters.get(key) === valueOf(item)));
}

/* Overloads and instances of a template share a short name, so they get their whole one if it fits. */
function functionLink(id, line, text) {
	const item = DATA.functions[id];
	const needsName = item.name.length <= MAX_LABEL_LENGTH &&
		withShortName(item.short_name).some(other => other.name !== item.name);

	return link(functionRoute(id, line), text || (needsName ? item.name : item.short_name), item.name);
}

/* The stretches of lines that are known to be the function's. */
function spansOf(item) {
	const places = [item, ...sitesOf(item.id), ...(item.source || []).flatMap(({ file, lines }) =>
		lines.filter(line => "count" in line).map(({ line }) => ({ file, line })))].filter(place => place.line);
	const spans = [];

	for (const { file, line } of places.sort((a, b) => a.line - b.line)) {
		const near = spans.find(span => span.file === file && line - span.last <= MAX_GAP_LINES);

		if (near)
			near.last = line;
		else
			spans.push({ file, first: line, last: line });
	}
	return spans;
}
