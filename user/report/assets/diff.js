/* What moved between two profiles. docs/checking.md describes DATA. */
/* global DATA, element, card, lead, link, meter, problemNote, table, search, startPage, percent, whole, baseName */

const MOVES_IN_SIGHT = 25;
/* With more unchecked counts than this, the match is only an upper bound. */
const MAX_UNKNOWN_PERCENT = 10;
const STALE_REASONS = {
	missing: "The new binary has no function of this name.",
	changed: DATA.probes ? "Its control flow has changed in the new binary." : "Its lines have moved or changed in the new binary.",
};

function fromPercent(value) {
	return percent(value / 100);
}

function percentColumn(title, key) {
	return {
		title,
		style: ".number",
		value: row => row[key],
		cell: row => row[key] ? fromPercent(row[key]) : element("span.dim", "–"),
	};
}

function meteredColumn(title, key, rows) {
	const most = rows.reduce((largest, row) => Math.max(largest, row[key]), 0) || 1;

	return { ...percentColumn(title, key), cell: row => [fromPercent(row[key]), meter(row[key] / most)] };
}

function nameColumn(tag) {
	return {
		title: "Function",
		style: ".wide",
		value: row => row.name.toLowerCase(),
		cell: row => [link(`function/${encodeURIComponent(row.symbol)}`, row.name, row.name), tag(row)],
	};
}

/* A bar from the middle: to the right if the function's share grew. */
function changeColumn(rows) {
	const change = row => row.new_percent - row.old_percent;
	const most = rows.reduce((largest, row) => Math.max(largest, Math.abs(change(row))), 0) || 1;

	return {
		title: "Change, in points",
		style: ".number",
		value: change,
		cell: row => {
			const width = Math.abs(change(row)) / most / 2, fell = change(row) < 0;
			const bar = meter(width, fell ? ".is-centred.is-cool" : ".is-centred");

			bar.firstChild.style.marginLeft = `${100 * (fell ? 0.5 - width : 0.5)}%`;
			return [`${fell ? "−" : "+"}${Math.abs(change(row)).toFixed(2)}`, bar];
		},
	};
}

function sideNote(label, { path, format, functions, samples, noise_percent: noise }) {
	const sampling = samples === null ? "samples and noise unknown" :
		`${whole(samples)} samples, noise ${noise === null ? "unknown" : fromPercent(noise)}`;

	return element("p", `${label} `, element("span.code", path), ` ${sampling}`,
		element("span.dim", ` · ${format}, ${whole(functions)} functions`));
}

function summaryCard() {
	const { old: before, new: after, match, failed, advice } = DATA;
	const { unknown_percent: unknown = 0, elsewhere_percent: elsewhere = 0 } = match || {};
	const isBound = unknown > MAX_UNKNOWN_PERCENT;
	const matched = match && fromPercent(match.lines_percent);
	const matchTitle = isBound ? `The match is unknown, and at most ${matched}` : `${matched} of the profile still matches`;

	return lead(failed.length || !["keep", "replace"].includes(advice.action) ? ".is-doubtful" : "", [
		element("h2", after ? `The profiles are ${fromPercent(DATA.similarity_percent)} alike` : matchTitle),
		element("p.advice", advice.message),
		sideNote("Old:", before),
		after && sideNote("New:", after),
		DATA.by_line && element("p.dim", "They are for different compilers, so discriminators are ignored."),
		unknown > 0 && element(isBound ? "p.problem" : "p.dim",
			`${fromPercent(unknown)} of the old counts cannot be checked, because the old build's shape is not at hand. The match includes them.`),
		elsewhere > 0 && element("p.dim", `${fromPercent(elsewhere)} of the old counts are of other binaries. The match leaves them out.`),
		failed.map(item => problemNote(
			`${item.is_unknown ? "What is known to fit, " : ""}${fromPercent(item.percent)}${item.is_unknown ? "," : ""} is below --${item.threshold} ${item.min_percent}.`)),
	], [
		after && ["alike", fromPercent(DATA.similarity_percent)],
		after && ["moved", fromPercent(100 - DATA.similarity_percent)],
		match && [`${DATA.probes ? "with unchanged control flow" : "on lines still in place"}${isBound ? ", at most" : ""}`, matched],
		match && ["in functions that still exist", fromPercent(match.functions_percent)],
	]);
}

function movesCard(rows) {
	return card("What moved", "between functions, and among the lines of each", table({
		rows,
		limit: MOVES_IN_SIGHT,
		text: row => `${row.name} ${row.symbol}`,
		columns: [
			meteredColumn("Moved", "moved_percent", rows),
			nameColumn(row => element("span.warn", !row.old_percent ? " new" : !row.new_percent && " gone")),
			percentColumn("Old share", "old_percent"),
			percentColumn("New share", "new_percent"),
			changeColumn(rows),
			percentColumn("Lines alike", "similarity_percent"),
		],
	}), DATA.functions_left_out > 0 &&
		element("p.dim", `The ${whole(DATA.functions_left_out)} functions that moved least are left out; --json has them all.`));
}

function staleCard(rows) {
	return card("What is stale", "old counts that the new binary has no place for", table({
		rows,
		limit: MOVES_IN_SIGHT,
		text: row => `${row.name} ${row.symbol}`,
		columns: [meteredColumn("Stale", "stale_percent", rows), nameColumn(() => null),
			{ title: "Reason", value: row => row.reason }],
	}));
}

function linesCard(rows) {
	const signed = offset => DATA.probes ? `probe ${offset}` : offset < 0 ? `−${-offset}` : `+${offset}`;
	const place = ({ offset, discriminator, inlined }) => signed(offset) + (discriminator ? `, block ${discriminator}` : "") +
		(inlined ? ` of ${inlined.name}, inlined at ${signed(inlined.call_offset)}` : "");

	rows.forEach(row => { row.distance = Math.abs(row.new_percent - row.old_percent); });
	const [noun, naming] = DATA.probes ? ["Probe", "the compiler numbers the blocks and calls of each function"]
		: ["Line", "a profile names a line by its distance from the start of its function"];

	return card(`${noun}s that changed most`, naming, table({
		rows,
		text: place,
		columns: [
			percentColumn("Difference", "distance"),
			{ title: noun, style: ".wide", value: row => row.offset, cell: row => element("span.code", { title: place(row) }, place(row)) },
			percentColumn("Old share", "old_percent"),
			percentColumn("New share", "new_percent"),
			changeColumn(rows),
		],
	}));
}

function functionView(symbol) {
	const [change, stale, moved] = [DATA.functions, DATA.match ? DATA.match.stale : [], DATA.moved_lines]
		.map(rows => rows.find(row => row.symbol === symbol));

	if (!change && !stale)
		return [lead(".is-doubtful", [element("h2", "No such function"),
			element("p", "This comparison lists nothing for ", element("span.code", symbol), ".")], [])];
	return [
		lead("", [
			element("h2.code", (change || stale).name),
			stale && problemNote(STALE_REASONS[stale.reason] || stale.reason),
			change && !moved && element("p.dim",
				change.moved_percent ? "Only the functions that moved most have their lines here." : "None of its lines moved."),
		], [
			change && ["old share", fromPercent(change.old_percent)],
			change && ["new share", fromPercent(change.new_percent)],
			change && ["lines alike", fromPercent(change.similarity_percent)],
			stale && ["of the old counts are stale here", fromPercent(stale.stale_percent)],
		]),
		moved && linesCard(moved.lines),
	];
}

function summaryView() {
	return [summaryCard(), DATA.new && movesCard(DATA.functions), DATA.match && staleCard(DATA.match.stale)];
}

search.box.placeholder = "Search functions  /";
startPage([DATA.old, DATA.new].filter(Boolean).map(side => baseName(side.path) || side.path).join(" → "), [
	{ route: "diff", title: "Summary", draw: summaryView, listsFunctions: true },
	{ route: "function", draw: functionView },
], () => DATA.new ? movesCard(DATA.functions) : staleCard(DATA.match.stale));
