/* How the samples grew, and how their error shrank. */
/* global DATA, magnitude, percent, whole */
/* exported samplesChart, errorChart */

/* A narrow window gets a narrow chart, since shrinking a wide one would shrink its labels. */
const CHART = {
	get width() { return Math.min(640, innerWidth - 40); },
	get right() { return this.width - 28; },
	height: 250, left: 52, top: 14, bottom: 222,
};

function shape(tag, attributes, ...children) {
	const node = document.createElementNS("http://www.w3.org/2000/svg", tag);

	for (const [name, value] of Object.entries(attributes))
		node.setAttribute(name, value);
	node.append(...children);
	return node;
}

/* An axis has `ticks`, in order, that also bound it; a `label` for each; and may be `logarithmic`. */
function chart(title, across, up, drawSeries) {
	const scale = ({ ticks, logarithmic }, from, to) => {
		const measure = logarithmic ? Math.log : Number;
		const low = measure(ticks[0]), high = measure(ticks[ticks.length - 1]);

		return value => from + (to - from) * (measure(Math.max(value, ticks[0])) - low) / (high - low);
	};
	const x = scale(across, CHART.left, CHART.right), y = scale(up, CHART.bottom, CHART.top);
	const line = (style, points) =>
		shape("polyline", { class: style, points: points.map(([a, b]) => `${x(a)},${y(b)}`).join(" ") });
	const dot = (a, b, text) => shape("circle", { cx: x(a), cy: y(b), r: 3.5 }, shape("title", {}, text));

	return shape("svg", { class: "chart", viewBox: `0 0 ${CHART.width} ${CHART.height}`, role: "img", "aria-label": title },
		...up.ticks.flatMap(tick => [
			shape("line", { class: "grid", x1: CHART.left, x2: CHART.right, y1: y(tick), y2: y(tick) }),
			shape("text", { x: CHART.left - 8, y: y(tick) + 4, "text-anchor": "end" }, up.label(tick))]),
		...across.ticks.map(tick =>
			shape("text", { x: x(tick), y: CHART.bottom + 18, "text-anchor": "middle" }, across.label(tick))),
		...drawSeries(line, dot));
}

function powersOfTen(least, most) {
	const first = Math.floor(Math.log10(least));

	return Array.from({ length: Math.max(Math.ceil(Math.log10(most)) - first, 1) + 1 }, (_, i) => 10 ** (first + i));
}

function timeText(seconds) {
	return new Date(1000 * seconds).toISOString().slice(0, 19).replace("T", " ");
}

function pointText(point) {
	return `${timeText(point.end)} UTC: ${whole(point.samples)} samples, error ${percent(point.error)}`;
}

function samplesChart() {
	const points = DATA.timeline, last = points[points.length - 1];
	const span = Math.max(last.end - last.start, 1);
	const unit = 10 ** Math.floor(Math.log10(Math.max(last.samples / 4, 1)));
	const step = Math.ceil(Math.max(last.samples, 1) / 4 / unit) * unit;
	const [from, to] = span > 86400 ? [5, 16] : span > 600 ? [11, 16] : [11, 19];
	const curve = [[last.start, 0], ...points.map(point => [point.end, point.samples])];

	return chart("Samples over time",
		{ ticks: [0, 1, 2, 3].map(i => last.start + span * i / 3), label: tick => timeText(tick).slice(from, to) },
		{ ticks: [0, 1, 2, 3, 4].map(i => i * step), label: magnitude },
		(line, dot) => [line("area", [...curve, [last.end, 0]]), line("measured", curve),
			...points.map(point => dot(point.end, point.samples, pointText(point)))]);
}

function errorChart() {
	const { target_error: aim, error_decay: decay, more_factor: more } = DATA.verdict;
	const points = DATA.timeline.map(point =>
		({ ...point, samples: Math.max(point.samples, 1), error: Math.max(point.error, 0.0001) }));
	const last = points[points.length - 1];
	const ticks = powersOfTen(Math.min(points[0].samples, Math.max(last.samples / 10, 1)), last.samples * Math.max(2, 1 + more));
	const ends = [ticks[0], ticks[ticks.length - 1]];
	const expected = ends.map(samples => [samples, last.error * (last.samples / samples) ** decay]);
	const errors = [aim, ...points.map(point => point.error), ...expected.map(pair => pair[1])];

	return chart("Sampling error, by samples",
		{ ticks, logarithmic: true, label: magnitude },
		{
			ticks: powersOfTen(Math.min(...errors), Math.max(...errors)),
			logarithmic: true,
			label: tick => `${Number((100 * tick).toPrecision(1))}%`,
		},
		(line, dot) => [line("aim", ends.map(samples => [samples, aim])), line("expected", expected),
			line("measured", points.map(point => [point.samples, point.error])),
			...points.map(point => dot(point.samples, point.error, pointText(point)))]);
}
