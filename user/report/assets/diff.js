/* What moved between two profiles. docs/checking.md describes DATA. */
/* global DATA, element, card, lead, meter, table, startPage, percent, whole, baseName */

const MOVES_IN_SIGHT = 25;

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
		cell: row => [element("span.code", { title: row.name }, row.name), tag(row)],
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

function summaryCard() {
	const { old: before, new: after, match, failed } = DATA;
	const side = (label, { path, format, functions }) => element("p", `${label} `, element("span.code", path),
		element("span.dim", ` ${format}, ${whole(functions)} functions`));

	return lead(failed.length ? ".is-doubtful" : "", [
		element("h2", after ? `The profiles are ${fromPercent(DATA.similarity_percent)} alike` :
			`${fromPercent(match.lines_percent)} of the profile still matches`),
		side("Old:", before),
		after && side("New:", after),
		DATA.by_line && element("p.dim", "They are for different compilers, so discriminators are ignored."),
		failed.map(item => element("p.problem",
			`${fromPercent(item.percent)} is below --${item.threshold} ${item.min_percent}.`)),
	], [
		after && ["alike", fromPercent(DATA.similarity_percent)],
		after && ["moved", fromPercent(100 - DATA.similarity_percent)],
		match && ["on lines still in place", fromPercent(match.lines_percent)],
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
	}));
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

startPage([DATA.old, DATA.new].filter(Boolean).map(side => baseName(side.path) || side.path).join(" → "), [{
	route: "diff",
	draw: () => [summaryCard(), DATA.new && movesCard(DATA.functions), DATA.match && staleCard(DATA.match.stale)],
}], "diff");
