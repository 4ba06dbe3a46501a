/* Where execution goes: each box is as wide as its share, and lies below what holds it. */
/* global DATA, element, search, onEscape, percent, baseName, binaryName, functionLink, functionRoute, spansOf */
/* exported picture */

const ROW_PIXELS = 28;
const LEVEL_NAMES = ["", "binary", "file", "function", "inlined"];
const MIN_CELL_SHARE = 0.002;
const MIN_LABELLED_SHARE = 0.022;
const HUES = [22, 212, 152, 42, 268, 350, 186, 92, 312, 236];

function treeNode(parent, label, title) {
	const node = { parent, label, title, share: 0, children: [], depth: parent ? parent.depth + 1 : 0 };

	if (parent)
		parent.children.push(node);
	return node;
}

function functionNode(parent, id) {
	const { short_name: label, name } = DATA.functions[id];

	return Object.assign(treeNode(parent, label, name), { id });
}

/* Copies of one callee in one caller become one box. */
function addInlined(parent, copies) {
	const byFunction = new Map();

	for (const copy of copies) {
		if (!byFunction.has(copy.function))
			byFunction.set(copy.function, []);
		byFunction.get(copy.function).push(copy);
	}
	for (const [id, same] of byFunction) {
		const node = functionNode(parent, id);

		node.share = same.reduce((sum, copy) => sum + copy.share, 0);
		addInlined(node, same.flatMap(copy => copy.inlined));
	}
}

/* Files take the colours in turn, and keep theirs at every zoom. */
function arrange(node, hue) {
	node.hue = hue;
	node.children.sort((a, b) => b.share - a.share);
	node.children.forEach((child, index) =>
		arrange(child, child.depth === 2 ? HUES[(index + node.index) % HUES.length] : hue));
}

function buildTree() {
	const root = Object.assign(treeNode(null, "everything", "All that was recorded"), { share: 1 });
	const binaries = DATA.binaries.map((binary, index) => binary.standing === "shown" &&
		Object.assign(treeNode(root, binaryName(binary), binary.path), { share: binary.share, index, files: new Map() }));

	DATA.functions.forEach((item, id) => {
		const binary = binaries[item.binary];
		const path = item.file || "(no debug info)";

		if (!item.body_share)
			return;
		if (!binary.files.has(path))
			binary.files.set(path, treeNode(binary, baseName(path), path));

		const node = functionNode(binary.files.get(path), id);

		node.share = item.body_share;
		node.parent.share += node.share;
		addInlined(node, item.inlined);
	});
	arrange(root);
	return root;
}

/* The zoom outlives a visit to another view. */
const pictureState = { zoomed: null };

function picture() {
	const area = element("div.picture", { role: "group", ariaLabel: "Where execution goes" });
	const details = element("span", { ariaLive: "polite" });
	const cells = new Map();
	let current;

	function describe(node) {
		details.replaceChildren(element("b", percent(node.share)), " ",
			"id" in node ? functionLink(node.id, 0, node.title) : element("span.code", node.title),
			element("span.dim", node.depth > 3 && ` inlined in ${node.parent.label}`));
	}

	function addCell(node, left, width) {
		const cell = element(`button.cell${node.hue === undefined ? ".is-plain" : ""}`, {
			type: "button",
			tabIndex: -1,
			ariaLabel: `${node.label}, ${percent(node.share)}`,
			onclick: () => node === pictureState.zoomed && "id" in node ? open(node) : zoom(node),
			onmouseenter: () => describe(node),
			onfocus: () => select(node),
		}, width >= MIN_LABELLED_SHARE && node.label);

		Object.assign(cell.style, { left: `${100 * left}%`, width: `${100 * width}%`, top: `${node.depth * ROW_PIXELS}px` });
		cell.style.setProperty("--hue", node.hue);
		cells.set(node, cell);
	}

	function addSubtree(node, left, scale) {
		addCell(node, left, node.share * scale);
		for (const child of node.children.filter(item => item.share * scale >= MIN_CELL_SHARE)) {
			addSubtree(child, left, scale);
			left += child.share * scale;
		}
	}

	function highlight() {
		for (const [node, cell] of cells)
			cell.classList.toggle("is-faded", !search.matches(node.title, () => "id" in node ? spansOf(DATA.functions[node.id]) : []));
	}

	function select(node) {
		if (cells.has(current))
			cells.get(current).tabIndex = -1;
		current = node;
		cells.get(node).tabIndex = 0;
		describe(node);
	}

	function draw(zoomed) {
		pictureState.zoomed = zoomed;
		cells.clear();
		for (let outer = zoomed.parent; outer; outer = outer.parent)
			addCell(outer, 0, 1);
		addSubtree(zoomed, 0, 1 / (zoomed.share || 1));

		const rows = Math.max(...[...cells.keys()].map(node => node.depth + 1));

		area.style.height = `${rows * ROW_PIXELS}px`;
		area.replaceChildren(...cells.values(), ...LEVEL_NAMES.slice(0, rows).map((name, depth) => {
			const label = element("span.level", name);

			label.style.top = `${depth * ROW_PIXELS}px`;
			return label;
		}));
		select(zoomed);
		highlight();
	}

	function zoom(node) {
		draw(node);
		cells.get(node).focus();
	}

	function open(node) {
		location.hash = functionRoute(node.id);
	}

	area.onkeydown = event => {
		const row = [...cells.keys()].filter(node => node.depth === current.depth);
		const next = {
			ArrowLeft: row[row.indexOf(current) - 1],
			ArrowRight: row[row.indexOf(current) + 1],
			ArrowUp: current.parent,
			ArrowDown: current.children.find(child => cells.has(child)),
		};

		if (!(event.key in next) || event.altKey)
			return;
		event.preventDefault();
		if (next[event.key])
			cells.get(next[event.key]).focus();
	};
	onEscape(() => pictureState.zoomed.parent && zoom(pictureState.zoomed.parent));
	area.onmouseleave = () => describe(current);
	search.listeners.push(highlight);
	draw(pictureState.zoomed || buildTree());
	return [area, element("div.caption", details, element("span.dim",
		"Click or ", element("kbd", "Enter"), " zooms, and again opens a function · arrows move · ",
		element("kbd", "Esc"), " goes back"))];
}
