/* A function's source, with heat, branch probabilities and what was inlined. */
/* global DATA, element, meter, card, problemNote, percent, magnitude, baseName, search, groupBy,
   functionLink, sitesOf */
/* exported sourceCards, targetList */

const NOTES_IN_SIGHT = 2;
const TARGETS_IN_SIGHT = 4;
const KEYWORDS = "break|case|catch|class|const|continue|default|do|else|enum|fn|for|func|goto|if|impl|" +
	"inline|let|loop|match|mut|pub|return|sizeof|static|struct|switch|template|throw|try|unsafe|while";
const TOKENS = new RegExp("(//.*|/\\*.*?(?:\\*/|$)|^\\s*\\*+(?:[ /].*|$))|" +
	`("(?:\\\\.|[^"\\\\])*"|'(?:\\\\.|[^'\\\\])'|\\b\\d[\\w.]*)|\\b(${KEYWORDS})\\b`);

/* Good enough for C, C++, Rust and Go. */
function colour(text) {
	const styles = [null, "span.comment", "span.literal", "span.keyword"];

	return text.split(TOKENS).map((part, i) => part && i % 4 ? element(styles[i % 4], part) : part);
}

/* Shows the first few, and the rest on request. */
function folded(items, inSight, open = false) {
	if (items.length <= inSight + 1)
		return items;
	return [...items.slice(0, inSight), element("details", { open },
		element("summary.dim", `${items.length - inSight} more`), items.slice(inSight))];
}

function targetName(site, target) {
	if (target.function === null)
		return element("span.dim", "outside the binary");
	return target.line ? functionLink(site.function, target.line, `line ${target.line}`) : functionLink(target.function);
}

function targetList(site) {
	const isSought = target => target.function !== null && !target.line &&
		search.words.some(word => DATA.functions[target.function].name.toLowerCase().includes(word.text));

	return folded(site.targets.map(target => element("span.target",
		element("span", percent(target.count / site.count)), targetName(site, target))),
	TARGETS_IN_SIGHT, site.targets.slice(TARGETS_IN_SIGHT).some(isSought));
}

function mispredictNote(site) {
	return site.mispredicts > 0 && element("span.warn", ` · ${percent(site.mispredict_share)} of taken missed`);
}

/* `isOneOfSeveral` says that this copy of the line has other jumps. */
function branchNote(site, isOneOfSeveral) {
	const taken = site.taken / site.count;
	const ways = [[taken, site.taken_line, "taken"], [1 - taken, site.untaken_line, "not taken"]]
		.sort((a, b) => b[0] - a[0]);
	const wording = (line, verb) => site.taken_line === site.untaken_line ? verb :
		!line ? "elsewhere" : line === site.line ? "stays on this line" : `to line ${line}`;
	const describe = ([share, line, verb]) => `${percent(share)} ${wording(line, verb)}`;
	const title = `Taken ${magnitude(site.taken)} of ${magnitude(site.count)} times, at ${site.address} in ` +
		DATA.functions[site.host].short_name;

	return element("div.branch", { title }, meter(ways[0][0], ".is-cool"), describe(ways[0]),
		element("span.dim", ways[1][0] > 0 && `, ${describe(ways[1])}`, isOneOfSeveral && ` · jump at ${site.address}`),
		mispredictNote(site));
}

function indirectNote(site) {
	const [usual] = site.targets, others = site.targets.length - 1;
	const content = [meter(usual.count / site.count, ".is-cool"),
		`${percent(usual.count / site.count)} ${site.kind === "call" ? "calls" : "jumps to"} `, targetName(site, usual),
		others > 0 && element("span.dim", `, or ${others} more`), mispredictNote(site)];

	return others ? element("details", element("summary.is-inline", content), targetList(site)) :
		element("div", content);
}

/* A line has its own odds in each place where it was inlined. */
function copyNotes(sites, isInlinedAnywhere) {
	const copyOf = site => JSON.stringify(site.inlined_at);
	const inCopy = groupBy(sites, copyOf);

	return [...new Set(sites.map(copyOf))].map(inCopy).map(same => {
		const calls = same[0].inlined_at.map((call, i) => [i ? " in " : "inlined at ",
			functionLink(call.function, call.line, `${DATA.functions[call.function].short_name}:${call.line}`)]);

		return element("div", isInlinedAnywhere && element("div.copy.dim", calls.length ? calls : "out of line"),
			folded(same.map(site => site.kind ? indirectNote(site) : branchNote(site, same.length > 1)), NOTES_IN_SIGHT));
	});
}

function sourceRow(line, notes, hottest, soughtLine) {
	const heat = line.share > 0 ? ".hot" : "";
	const row = element(`tr${line.count === 0 ? ".is-cold" : ""}`,
		element(`td.number${heat}`, heat && percent(line.share)),
		element(`td.number${heat}`, "count" in line && magnitude(line.count)),
		element("td.number", String(line.line)),
		element("td.text", colour(line.text || "")),
		element("td.notes",
			folded(notes, NOTES_IN_SIGHT),
			folded((line.inlined || []).map(id => element("div", element("span.dim", "inlines "), functionLink(id))),
				NOTES_IN_SIGHT)));

	row.style.setProperty("--warmth", heat ? Math.sqrt(line.share / hottest) : 0);
	row.classList.toggle("is-sought", line.line === soughtLine);
	return row;
}

function sourceCards(id, soughtLine) {
	const item = DATA.functions[id];
	const sites = sitesOf(id);
	const hottest = item.source.flatMap(file => file.lines).reduce((most, line) => Math.max(most, line.share || 0), 0);
	const titles = ["Share", DATA.binaries[item.binary].has_branches ? "Count" : "Samples", "Line"];

	return item.source.map(({ file, check, problem, lines }) => {
		const sitesByLine = new Map(lines.map(line => [line.line, []]));
		const body = element("tbody");

		for (const site of sites.filter(candidate => candidate.file === file && sitesByLine.has(candidate.line)))
			sitesByLine.get(site.line).push(site);
		lines.forEach((line, i) => {
			if (i && "text" in line && line.line > lines[i - 1].line + 1)
				body.append(element("tr", element("td.number", { colSpan: 3 }, "⋯"), element("td.text")));
			body.append(sourceRow(line, copyNotes(sitesByLine.get(line.line), item.inlined_copies > 0), hottest, soughtLine));
		});
		return card(file ? baseName(file) : "Unknown file", file, problemNote(problem),
			element("table.source", element("thead", element("tr", titles.map(title => element("th.number", title)),
				element("th", "Source"), element("th", "Branches and calls"))), body),
			element("p.dim.footnote", sites.length > 0 && "Odds are those of the machine's jumps, whose “taken” may be the opposite of the source's condition. ",
				check === "unchecked" && "The debug info has no checksum of this file, so an edit can go unnoticed."));
	});
}
