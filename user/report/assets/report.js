/* The views of a report. docs/checking.md describes DATA. */
/* global DATA, element, card, lead, meter, problemNote, table, search, startPage, percent, whole,
   magnitude, duration, baseName, picture, samplesChart, errorChart, sourceCards, targetList,
   functionRoute, functionLink, findFunction, namesakesOf, binaryName, spansOf */

const BIASED_SHARE = 0.95;
const NOTABLE_SHARE = 0.01;
const OVERVIEW_ROWS = 10;
const FOUND_ROWS = 5;

const subject = DATA.binaries.find(binary => binary.build_id === DATA.verdict.build_id);

function placeOf(item) {
	return item.file ? baseName(item.file) + (item.line ? `:${item.line}` : "") : item.address || "";
}

function numberColumn(title, value, format) {
	return { title, style: ".number", value, cell: row => value(row) ? format(value(row)) : element("span.dim", "–") };
}

function shareColumn(title, key, rows) {
	const most = rows.reduce((largest, row) => Math.max(largest, row[key]), 0);

	return { title, style: ".number", value: row => row[key],
		cell: row => row[key] ? [percent(row[key]), meter(row[key] / most)] : element("span.dim", "–") };
}

function quietColumn(title, value) {
	return { title, value, cell: row => element("span.dim", value(row)) };
}

function binaryNameOf(item) {
	return binaryName(DATA.binaries[item.binary]);
}

function functionTable(rows, key, more, limit) {
	return table({
		rows,
		limit,
		text: item => `${item.name} ${item.symbol} ${item.file || ""} ${binaryNameOf(item)}`,
		spans: spansOf,
		columns: [
			shareColumn("Share", key, rows),
			{
				title: "Function",
				style: ".wide",
				value: item => item.short_name.toLowerCase(),
				cell: item => functionLink(item.id, search.lineIn(() => spansOf(item)), !limit && item.name.length < 80 && item.name),
			},
			...more,
		],
	});
}

function verdictTitle() {
	const { enough, problems, newer_build_id: newer } = DATA.verdict;

	if (!subject || subject.detail !== "lines")
		return subject && DATA.verdict.profile ? "Not checked" : "No profile";
	if (newer)
		return `The newest build, ${newer.slice(0, 8)}, is not ready`;
	if (!enough)
		return "Not ready yet";
	return problems.length || subject.problem ? "Usable, with a caveat" : null;
}

function verdictCard() {
	const verdict = DATA.verdict, doubt = verdictTitle();

	return lead(doubt ? ".is-doubtful" : ".is-good", [
		element("h2", doubt || "✓ Ready to use"),
		element("p", verdict.summary),
		verdict.lost_share >= NOTABLE_SHARE && !verdict.problems.some(problem => problem.id === "loss") &&
			[...verdict.lost].sort((a, b) => b.count - a.count).slice(0, 1)
				.map(cause => element("p.dim", `Most lost samples: ${cause.meaning}.`)),
		verdict.problems.map(problem => problemNote(problem.message)),
		subject && problemNote(subject.problem),
		verdict.next && element("p", verdict.next),
		verdict.build_with && element("p", "Build with ", element("code.command",
			verdict.build_with.split(" ").map((word, i) => [i > 0 && " ", element("span", word)]))),
	], [
		["samples", magnitude(verdict.samples)],
		subject && subject.error !== null && ["sampling error", percent(verdict.error)],
		verdict.imbalance !== null &&
			[verdict.correction === "applied" ? "imbalance, corrected" : "imbalance", percent(verdict.imbalance)],
		verdict.attributed_share !== null && ["attributed", percent(verdict.attributed_share)],
		verdict.lost_share !== null && ["lost", percent(verdict.lost_share)],
		verdict.cpu_seconds !== null && ["CPU time", duration(verdict.cpu_seconds)],
	]);
}

/* Says what the picture and the tables leave out. */
function omissionNotes() {
	const unseen = DATA.binaries.filter(binary => binary.detail === "totals" && binary.share > 0);
	const share = unseen.reduce((sum, binary) => sum + binary.share, 0);

	return [
		share >= NOTABLE_SHARE && problemNote(`The tables lack ${percent(Math.min(share, 1))} of the samples, which fell in ` +
			`${binaryName(unseen[0])}${unseen.length > 1 ? " and others" : ""}. The tab Binaries says why.`),
		DATA.binaries.some(binary => binary.standing !== "shown") &&
			element("p.dim", "Of a program that has several builds, only one is shown. The tab Binaries lists them all."),
	];
}

function overview() {
	const hottest = key => functionTable(DATA.functions.filter(item => item[key] > 0), key,
		[quietColumn("Source", placeOf)], OVERVIEW_ROWS);

	return [verdictCard(), DATA.binaries.length > 0 && [
		card("Where execution goes", "", omissionNotes(), picture()),
		element("div.pair",
			card("Hot functions", "with what is inlined into them", hottest("body_share")),
			card("Inlined callees", "over all their copies", hottest("inlined_share"))),
	]];
}

function foundCard() {
	return card("Functions that match", "in the whole report", functionTable(DATA.functions, "share",
		[quietColumn("Source", placeOf), quietColumn("Binary", binaryNameOf)], FOUND_ROWS));
}

function functionsView() {
	return [card("Functions", "a share includes what is inlined into the function; its own code does not",
		omissionNotes(), functionTable(DATA.functions, "share", [
			numberColumn("Own code", item => item.self_share, percent),
			numberColumn("As inlined", item => item.inlined_share, percent),
			numberColumn("Copies", item => item.inlined_copies, whole),
			numberColumn("Entries", item => item.entries, magnitude),
			quietColumn("Source", placeOf),
			quietColumn("Binary", binaryNameOf),
		]))];
}

function siteTable(rows, filters, more) {
	const nameOf = id => DATA.functions[id].short_name;

	return [omissionNotes(), table({
		rows,
		filters: [["All", () => true], ...filters],
		text: site => [site, ...site.inlined_at, ...site.targets || []].filter(item => item.function !== null)
			.map(item => DATA.functions[item.function].name).join(" ") + ` ${site.file || site.address}`,
		spans: site => [{ file: site.file, first: site.line, last: site.line }],
		columns: [
			numberColumn("Share", site => site.share, percent),
			numberColumn("Count", site => site.count, magnitude),
			{
				title: "Function",
				style: ".wide",
				value: site => nameOf(site.function),
				cell: site => [functionLink(site.function, site.line),
					site.inlined_at.map(call => element("span.dim", ` in ${nameOf(call.function)}:${call.line}`))],
			},
			quietColumn("Source", placeOf),
			...more,
			...rows.some(site => site.mispredicts) ? [
				numberColumn("Mispredicts", site => site.mispredicts || 0, magnitude),
				numberColumn("Of taken", site => site.mispredict_share || 0, percent),
			] : [],
		],
	}), DATA.branches_left_out &&
		element("p.dim", `The ${whole(DATA.branches_left_out)} coldest branches are left out; --json has them all.`)];
}

function branchesView() {
	const taken = site => site.taken / site.count;
	const isBiased = site => Math.max(taken(site), 1 - taken(site)) >= BIASED_SHARE;

	return [card("Conditional branches", "a biased one goes the same way at least 95% of the time",
		siteTable(DATA.branches, [["Biased", isBiased], ["Mixed", site => !isBiased(site)]], [{
			title: "Taken",
			style: ".number",
			value: taken,
			cell: site => [percent(taken(site)), meter(taken(site), ".is-cool")],
		}]))];
}

function indirectView() {
	return [card("Indirect calls and jumps", "a compiler can call, and inline, a dominant target directly",
		siteTable(DATA.indirect, [["Calls", site => site.kind === "call"], ["Jumps and tail calls", site => site.kind === "jump"]], [
			quietColumn("Kind", site => site.kind),
			{ title: "Targets", style: ".wide", value: site => -site.targets[0].count / site.count, cell: targetList },
		]))];
}

function buildColumn() {
	const role = binary => binary.link ? `behind ${binary.link}` : binary.standing !== "shown" && binary.standing;

	return {
		title: "Build",
		value: binary => binary.build_id,
		cell: binary => [element("span.code", { title: binary.build_id }, binary.build_id.slice(0, 8)),
			role(binary) && element(binary.standing === "newer" ? "p.warn" : "p.dim", role(binary))],
	};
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
				cell: binary => [element("span.code", binary.path),
					binary.problem && element(binary.share < NOTABLE_SHARE ? "p.dim" : "p.problem", binary.problem)],
			},
			buildColumn(),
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

function unknownFunctionView(symbol) {
	const namesakes = namesakesOf(symbol).slice(0, OVERVIEW_ROWS);

	return [lead(".is-doubtful", [
		element("h2", "No such function"),
		element("p", "This report has no counts for ", element("span.code", symbol),
			namesakes.length ? " in that file or binary." : ". It did not run, or it has another name now."),
		namesakes.map(item => element("p", functionLink(item.id), element("span.dim", ` ${placeOf(item)} in ${binaryNameOf(item)}`))),
	], [])];
}

function functionView(symbol, parameters) {
	const item = findFunction(symbol, parameters);

	if (!item)
		return unknownFunctionView(symbol);

	const binary = DATA.binaries[item.binary], hosts = hostsOf(item.id);

	return [
		lead("", [
			element("h2.code", item.name),
			element("p.dim", `${binary.path}, build ${binary.build_id.slice(0, 8)}`),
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
		item.source && sourceCards(item.id, Number(parameters.get("line"))),
	];
}

if (DATA.chosen.length && !location.hash)
	history.replaceState(null, "", `#${functionRoute(DATA.chosen[0])}`);
startPage(subject ? baseName(subject.path) : "report", [
	{ route: "overview", title: "Overview", draw: overview },
	{ route: "functions", title: DATA.functions.length && "Functions", draw: functionsView, listsFunctions: true },
	{ route: "branches", title: DATA.branches.length && "Branches", draw: branchesView },
	{ route: "indirect", title: DATA.indirect.length && "Indirect calls", draw: indirectView },
	{ route: "binaries", title: DATA.binaries.length && "Binaries", draw: binariesView },
	{ route: "sampling", title: "Sampling", draw: samplingView },
	{ route: "function", draw: functionView },
], foundCard);
