/* The views of a report. docs/checking.md describes DATA. */
/* global DATA, element, card, lead, meter, table, startPage, percent, whole, magnitude, duration,
   baseName, picture, samplesChart, errorChart, sourceCards, functionLink, targetList */

const BIASED_SHARE = 0.95;
const NOTABLE_SHARE = 0.01;
const OVERVIEW_ROWS = 10;

DATA.functions.forEach((item, id) => { item.id = id; });

function problemNote(text) {
	return text && element("p.problem", text);
}

function placeOf(item) {
	return item.file ? baseName(item.file) + (item.line ? `:${item.line}` : "") : item.address || "";
}

function numberColumn(title, value, format) {
	return { title, style: ".number", value, cell: row => value(row) ? format(value(row)) : element("span.dim", "–") };
}

function shareColumn(title, key, rows) {
	const most = rows.reduce((largest, row) => Math.max(largest, row[key]), 0);

	return { title, style: ".number", value: row => row[key], cell: row => [percent(row[key]), meter(row[key] / most)] };
}

function quietColumn(title, value) {
	return { title, value, cell: row => element("span.dim", value(row)) };
}

function binaryName(item) {
	return baseName(DATA.binaries[item.binary].path);
}

function functionTable(title, key, more, limit) {
	const rows = DATA.functions.filter(item => item[key] > 0);

	return table({
		rows,
		limit,
		text: item => `${item.name} ${item.symbol} ${item.file || ""} ${binaryName(item)}`,
		columns: [
			shareColumn(title, key, rows),
			{
				title: "Function",
				style: ".wide",
				value: item => item.short_name.toLowerCase(),
				cell: item => functionLink(item.id, 0, !limit && item.name.length < 80 && item.name),
			},
			...more,
		],
	});
}

function verdictCard() {
	const verdict = DATA.verdict;
	const notable = DATA.binaries.filter(binary => binary.build_id === verdict.build_id);
	const isGood = verdict.enough && !verdict.problems.length && !notable.some(binary => binary.problem);
	const isUsable = verdict.enough && notable.every(binary => binary.detail === "lines");
	const title = isUsable ? "Usable, with a caveat" : verdict.build_id ? "Not ready yet" : "No profile";

	return lead(isGood ? ".is-good" : ".is-doubtful", [
		element("h2", isGood ? "✓ Ready to use" : title),
		element("p", verdict.summary),
		verdict.lost_share >= NOTABLE_SHARE && !verdict.problems.some(problem => problem.id === "loss") &&
			[...verdict.lost].sort((a, b) => b.count - a.count).slice(0, 1)
				.map(cause => element("p.dim", `Most lost samples: ${cause.meaning}.`)),
		verdict.problems.map(problem => problemNote(problem.message)),
		notable.map(binary => problemNote(binary.problem)),
	], [
		["samples", magnitude(verdict.samples)],
		notable.some(binary => binary.error !== null) && ["sampling error", percent(verdict.error)],
		verdict.imbalance !== null &&
			[verdict.correction === "applied" ? "imbalance, corrected" : "imbalance", percent(verdict.imbalance)],
		verdict.attributed_share !== null && ["attributed", percent(verdict.attributed_share)],
		verdict.lost_share !== null && ["lost", percent(verdict.lost_share)],
		verdict.cpu_seconds !== null && ["CPU time", duration(verdict.cpu_seconds)],
	]);
}

function overview() {
	const place = quietColumn("Source", placeOf);

	return [verdictCard(), DATA.binaries.length > 0 && [
		card("Where execution goes", "", picture()),
		element("div.pair",
			card("Hot functions", "with what is inlined into them", functionTable("Share", "body_share", [place], OVERVIEW_ROWS)),
			card("Inlined callees", "over all their copies", functionTable("Share", "inlined_share", [place], OVERVIEW_ROWS))),
	]];
}

function functionsView() {
	return [card("Functions", "a share includes what is inlined into the function; its own code does not",
		functionTable("Share", "share", [
			numberColumn("Own code", item => item.self_share, percent),
			numberColumn("As inlined", item => item.inlined_share, percent),
			numberColumn("Copies", item => item.inlined_copies, whole),
			numberColumn("Entries", item => item.entries, magnitude),
			quietColumn("Source", placeOf),
			quietColumn("Binary", binaryName),
		]))];
}

function siteTable(rows, more) {
	const nameOf = id => DATA.functions[id].short_name;

	return table({
		rows,
		text: site => [site.function, site.host, ...(site.targets || []).map(target => target.function)]
			.filter(id => id !== null).map(id => DATA.functions[id].name).join(" ") + ` ${placeOf(site)}`,
		columns: [
			numberColumn("Share", site => site.share, percent),
			numberColumn("Count", site => site.count, magnitude),
			{
				title: "Function",
				style: ".wide",
				value: site => nameOf(site.function),
				cell: site => [functionLink(site.function, site.line),
					site.host !== site.function && element("span.dim", ` in ${nameOf(site.host)}`)],
			},
			quietColumn("Source", placeOf),
			...more,
			...rows.some(site => site.mispredicts) ? [
				numberColumn("Mispredicts", site => site.mispredicts || 0, magnitude),
				numberColumn("Of taken", site => site.mispredict_share || 0, percent),
			] : [],
		],
	});
}

/* Buttons that choose among `filters`, pairs of a label and a test, above the table of `rows`. */
function filtered(rows, filters, draw) {
	const holder = element("div");
	const buttons = filters.map(([label, test]) => element("button.action", {
		type: "button",
		onclick: event => {
			buttons.forEach(button => { button.ariaPressed = String(button === event.target); });
			holder.replaceChildren(...draw(rows.filter(test)));
		},
	}, label));

	buttons[0].click();
	return [element("div.actions", buttons), holder, DATA.branches_left_out &&
		element("p.dim", `The ${whole(DATA.branches_left_out)} coldest branches are left out; --json has them all.`)];
}

function branchesView() {
	const taken = site => site.taken / site.count;
	const isBiased = site => Math.max(taken(site), 1 - taken(site)) >= BIASED_SHARE;

	return [card("Conditional branches", "a biased one goes the same way at least 95% of the time",
		filtered(DATA.branches, [["All", () => true], ["Biased", isBiased], ["Mixed", site => !isBiased(site)]],
			rows => siteTable(rows, [{
				title: "Taken",
				style: ".number",
				value: taken,
				cell: site => [percent(taken(site)), meter(taken(site), ".is-cool")],
			}])))];
}

function indirectView() {
	return [card("Indirect calls and jumps", "a compiler can call, and inline, a dominant target directly",
		filtered(DATA.indirect, [["Calls", site => site.kind === "call"], ["Jumps", site => site.kind === "jump"]],
			rows => siteTable(rows, [
				{ title: "Targets", style: ".wide", value: site => -site.targets[0].count / site.count, cell: targetList },
			])))];
}

function binariesView() {
	return [card("Binaries", "", table({
		rows: DATA.binaries,
		text: binary => `${binary.path} ${binary.build_id}`,
		columns: [
			shareColumn("Share", "share", DATA.binaries),
			{
				title: "Path",
				style: ".prose",
				value: binary => binary.path,
				cell: binary => [element("span.code", { title: `Build id ${binary.build_id}` }, binary.path),
					binary.problem && element(binary.share < NOTABLE_SHARE ? "p.dim" : "p.problem", binary.problem)],
			},
			numberColumn("Samples", binary => binary.samples, whole),
			numberColumn("Sampling error", binary => binary.error, percent),
			numberColumn("Imbalance", binary => binary.imbalance, percent),
			quietColumn("Correction", binary => (binary.correction || "").replace("_", " ")),
			{
				title: "Enough",
				value: binary => binary.enough,
				cell: binary => binary.enough ? element("span.good", "yes") : element("span.warn", "no"),
			},
			quietColumn("Shown by", binary => binary.detail),
			quietColumn("Source", binary => binary.sources.join(", ")),
		],
	}))];
}

function reasonsCard(title, note, rows) {
	return rows.length > 0 && card(title, note, table({
		rows,
		text: row => `${row.reason} ${row.meaning}`,
		columns: [numberColumn("Count", row => row.count, whole), { title: "Reason", value: row => row.reason },
			{ title: "Meaning", style: ".prose", value: row => row.meaning }],
	}));
}

function samplingView() {
	return [
		verdictCard(),
		DATA.timeline.length > 0 && element("div.pair",
			card("Samples over time", "UTC; a point for each stored file, which holds up to an hour", samplesChart()),
			card("Convergence", "error by samples; dashed is expected, and green is the aim", errorChart())),
		reasonsCard("Lost", "in samples, branches or records", DATA.verdict.lost),
		reasonsCard("Elsewhere", "samples that no profile can improve", DATA.verdict.elsewhere),
	];
}

function hostsOf(id) {
	const shareIn = copies =>
		copies.reduce((sum, copy) => sum + (copy.function === id ? copy.share : shareIn(copy.inlined)), 0);

	return DATA.functions.map(host => [host.id, shareIn(host.inlined)]).filter(pair => pair[1] > 0)
		.sort((a, b) => b[1] - a[1]);
}

function functionView(id, line) {
	const item = DATA.functions[id];

	if (!item)
		return overview();

	const binary = DATA.binaries[item.binary], hosts = hostsOf(id);

	return [
		lead("", [
			element("h2.code", item.name),
			element("p.dim", binary.path),
			hosts.length > 0 && element("p", "Inlined in ", hosts.slice(0, OVERVIEW_ROWS).map(([host, share], i) =>
				[i > 0 && ", ", functionLink(host), element("span.dim", ` ${percent(share)}`)]),
			hosts.length > OVERVIEW_ROWS && ` and ${hosts.length - OVERVIEW_ROWS} more`),
			!item.source && problemNote("Only the hottest functions have their source here. Add --function for this one."),
			item.source && !item.source.length && item.share > 0 &&
				problemNote(binary.problem || "It has no lines. Build its file with -g, and record again."),
		], [
			["of execution", percent(item.share)],
			["in its own code", percent(item.self_share)],
			item.entries > 0 && ["entries", magnitude(item.entries)],
			item.inlined_copies > 0 && ["inlined copies", whole(item.inlined_copies)],
		]),
		item.source && sourceCards(id, line),
	];
}

const subject = DATA.binaries.find(binary => binary.build_id === DATA.verdict.build_id);

if (DATA.chosen.length && !location.hash)
	location.replace(`#function/${DATA.chosen[0]}`);
startPage(subject ? baseName(subject.path) : "report", [
	{ route: "overview", title: "Overview", draw: overview },
	{ route: "functions", title: DATA.functions.length && "Functions", draw: functionsView },
	{ route: "branches", title: DATA.branches.length && "Branches", draw: branchesView },
	{ route: "indirect", title: DATA.indirect.length && "Indirect calls", draw: indirectView },
	{ route: "binaries", title: DATA.binaries.length && "Binaries", draw: binariesView },
	{ route: "sampling", title: "Sampling", draw: samplingView },
	{ route: "function", draw: functionView },
], "functions");
