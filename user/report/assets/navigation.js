/* Which view is shown, the search, and what Back returns to. */
/* global element, visible */
/* exported search, remembered, onEscape, startPage */

const FOCUSABLE = "a, button, summary";
const PLACE = /^(.+?):(\d+)(?::\d*)?:?$/;

const search = {
	box: document.getElementById("search"),
	words: [],
	listeners: [], /* of the current view */
	read() {
		this.words = this.box.value.toLowerCase().split(/\s+/).filter(Boolean).map(text => {
			const [, file, line] = PLACE.exec(text) || [];

			return { text, file, line: Number(line) };
		});
	},
	/* The line that a word such as main.c:12 names within `spans`, each a file, first and last; or 0. */
	lineIn(spans, words = this.words) {
		const found = words.find(word => word.file && spans().some(({ file, first, last }) =>
			file && word.line >= first && word.line <= last && `/${file.toLowerCase()}`.endsWith(word.file.replace(/^(\.*\/)*/, "/"))));

		return found ? found.line : 0;
	},
	/* `spans` is called only for such a word. */
	matches(text, spans = () => []) {
		const lower = text.toLowerCase();

		return this.words.every(word => lower.includes(word.text) || this.lineIn(spans, [word]));
	},
};

/* Each entry of the browser's history is a visit, and its state is the key here. */
const visits = new Map();
let visit;

/* `initial`, or the same object as before if the visit is returned to. Views ask in a fixed order. */
function remembered(initial) {
	const index = visit.asked++;

	visit.memory[index] = visit.memory[index] || initial;
	return visit.memory[index];
}

function onEscape(action) {
	visit.escape = action;
}

function switchVisit(main) {
	if (visit) {
		visit.search = search.box.value;
		visit.scroll = scrollY;
		visit.focus = [...main.querySelectorAll(FOCUSABLE)].indexOf(document.activeElement);
	}
	if (!visits.has(history.state)) {
		history.replaceState(`${performance.timeOrigin} ${visits.size}`, "");
		visits.set(history.state, { search: "", memory: [] });
	}
	visit = Object.assign(visits.get(history.state), { asked: 0, escape: null });
	search.box.value = visit.search;
	search.listeners = [];
	search.read();
}

function restorePosition(main) {
	const sought = main.querySelector(".is-sought");
	const focused = main.querySelectorAll(FOCUSABLE)[visit.focus];

	if (focused)
		focused.focus({ preventScroll: true });
	if (document.activeElement === document.body || document.activeElement === search.box)
		main.focus({ preventScroll: true });
	if (sought && !("scroll" in visit))
		sought.scrollIntoView({ block: "center" });
	else
		scrollTo(0, visit.scroll || 0);
}

/* A browser may deny storage to a local file. */
function storedTheme(chosen) {
	try {
		if (chosen)
			localStorage.setItem("spgo-bpf theme", chosen);
		return localStorage.getItem("spgo-bpf theme");
	} catch {
		return null;
	}
}

function followTheme() {
	const dark = matchMedia("(prefers-color-scheme: dark)");
	const { dataset } = document.documentElement;

	dark.onchange = () => { dataset.theme = storedTheme() || (dark.matches ? "dark" : "light"); };
	dark.onchange();
	document.getElementById("theme").onclick = () => {
		dataset.theme = dataset.theme === "dark" ? "light" : "dark";
		storedTheme(dataset.theme);
	};
}

/* Without this, the browser takes what lies under the header for visible. */
function keepFocusBelowHeader() {
	const header = document.querySelector("header");

	new ResizeObserver(() => {
		document.documentElement.style.setProperty("--header-height", `${header.offsetHeight}px`);
	}).observe(header);
}

function listenToKeys(main) {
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
		} else if (event.key === "Escape" && search.box.value) {
			search.box.value = "";
			search.box.oninput();
		} else if (event.key === "Escape" && visit.escape) {
			visit.escape();
		}
	};
}

/* The address #ROUTE/NAME?PARAMETERS, of which only the route is required. */
function readAddress() {
	const [, route, name, query] = /^#?([^/?]*)\/?([^?]*)(.*)$/.exec(location.hash);

	/* Unlike decodeURIComponent(), this takes a stray %. */
	return [route, new URLSearchParams(`name=${name}`).get("name"), new URLSearchParams(query)];
}

/*
 * `views` have a `route`, a `draw` that takes the name and parameters of the address, and a `title`
 * if they have a tab. Others give the window its title by their first heading. Unless a view
 * `listsFunctions`, a search puts the card that `drawFound` makes above it.
 */
function startPage(subject, views, drawFound) {
	const main = document.getElementById("view");
	const tabs = views.filter(view => view.title)
		.map(view => element("a", { href: `#${view.route}` }, view.title));
	let view, found;

	function showFound() {
		if (search.words.length && !view.listsFunctions)
			main.prepend(found = found || drawFound());
		else if (found)
			found.remove();
	}

	function show() {
		const [route, name, parameters] = readAddress();

		switchVisit(main);
		view = views.find(candidate => candidate.route === route) || views[0];
		found = null;
		main.replaceChildren(...view.draw(name, parameters).flat().filter(Boolean));

		const heading = view !== views[0] && (view.title || main.querySelector("h2").textContent);

		document.title = [heading, visible(subject), "spgo-bpf"].filter(Boolean).join(" · ");
		for (const tab of tabs)
			tab.ariaCurrent = tab.hash === `#${view.route}` ? "page" : null;
		showFound();
		restorePosition(main);
	}

	search.box.oninput = () => {
		search.read();
		search.listeners.forEach(listener => listener());
		showFound();
		scrollTo(0, 0);
	};
	document.getElementById("subject").textContent = visible(subject);
	document.getElementById("tabs").append(...tabs);
	followTheme();
	keepFocusBelowHeader();
	listenToKeys(main);
	history.scrollRestoration = "manual";
	addEventListener("popstate", show);
	show();
}
