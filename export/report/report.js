// Adds search, sorting and values to a page that is complete without them. Go draws every figure: this only reads
// them, and fills one of them with the cells of another slice. Users' text is only ever set as text.

/**
 * What index.go writes.
 * @typedef {{name: string, values: string[]}} Fact
 * @typedef {{name: string, total: number, labels: string[], rows?: number[], facts: Fact[], start: number,
 *     why?: Record<number, string>}} Axis
 * @typedef {{axis: number, figure: string, suffix: string, value: string, stride: number, starts?: Record<number, number>,
 *     rows: number[], columns: number[], planes: number[]}} View
 * @typedef {{components: string[], shades: string[], axes: Axis[], views: View[]}} Index
 * @typedef {(position: number) => number} Numbers
 */

/**
 * Finds an element that the page always has.
 * @template {Element} T
 * @param {ParentNode} root @param {string} selector @param {new () => T} type
 */
function one(root, selector, type) {
	const found = root.querySelector(selector);
	if (!(found instanceof type)) throw new Error(`the page has no ${selector}`);
	return found;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag @param {(string | Node)[]} children
 */
function make(tag, ...children) {
	const element = document.createElement(tag);
	element.append(...children);
	return element;
}

/** @param {string} text @param {() => unknown} action */
function button(text, action) {
	const element = make("button", text);
	element.addEventListener("click", action);
	return element;
}

/** @param {number} v */
function spell(v) {
	if (!Number.isFinite(v)) return "–";
	const size = Math.abs(v);
	if (size >= 1e6 || size < 1e-4 && size > 0) return Number(v.toPrecision(4)).toExponential();
	return String(size >= 9999.5 ? Math.round(v) : Number(v.toPrecision(4)));
}

/** @template T @param {() => T} compute */
function once(compute) {
	/** @type {T | undefined} */
	let value;
	return () => value ??= compute();
}

// The index

/** @param {string} name */
function unpack(name) {
	const bytes = Uint8Array.from(atob(one(document, `#index-${name}`, HTMLElement).textContent), c => c.charCodeAt(0));
	return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

/** @param {string} name @returns {Promise<Numbers>} */
async function numbers(name) {
	const bytes = new Uint8Array(await unpack(name).arrayBuffer()), n = bytes.length / 5;
	return i => {
		const whole = (bytes[i] | bytes[n + i] << 8 | bytes[2 * n + i] << 16) << 8 >> 8;
		const exponent = (bytes[3 * n + i] | bytes[4 * n + i] << 8) << 16 >> 16;
		return exponent === -32768 ? NaN : whole * 10 ** exponent;
	};
}

const loadIndex = once(() => /** @type {Promise<Index>} */ (unpack("labels").json()));
const loadLoadings = once(() => numbers("loadings")), loadCells = once(() => numbers("cells"));

// Tables

const natural = new Intl.Collator("en", {numeric: true});

/** Reads a cell such as 1,200, 12.5% or AUC 0.8 as a number. @param {string} text */
function numberIn(text) {
	const match = /^(?:AUC |ε² |ρ |over |<)?(-?[\d,]*\.?\d+(?:e[-+]?\d+)?)(?:%| of \d+| \(cannot be read\))?$/.exec(text);
	return match ? Number(match[1].replaceAll(",", "")) : NaN;
}

/** Numbers come before text, and empty cells last, in either direction. @param {HTMLTableCellElement} head */
function sortBy(head) {
	const table = /** @type {HTMLTableElement} */ (head.closest("table")), body = table.tBodies[0];
	const sign = head.getAttribute("aria-sort") === "ascending" ? -1 : 1;
	for (const other of table.querySelectorAll("th")) other.removeAttribute("aria-sort");
	head.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
	const keyed = [...body.rows].map(row => {
		const text = row.cells[head.cellIndex].textContent.trim(), number = numberIn(text);
		return {row, text, number, kind: text === "" || text === "–" ? 2 : Number(Number.isNaN(number))};
	});
	keyed.sort((a, b) => a.kind - b.kind || sign * (a.kind === 0 ? a.number - b.number : natural.compare(a.text, b.text)));
	body.append(...keyed.map(k => k.row));
}

/** @param {HTMLTableElement} table */
function enliven(table) {
	const rows = table.tBodies[0].rows, axis = table.dataset.axis;
	for (const head of rows.length > 1 ? table.querySelectorAll("th") : []) {
		head.replaceChildren(button(head.textContent, () => sortBy(head)));
	}
	for (const {cells: [cell]} of axis ? rows : []) {
		const label = cell.textContent.replace(/\n$/, "");
		cell.replaceChildren(button(label, async () => {
			const {axes} = await loadIndex(), mode = axes.findIndex(a => a.name === axis), i = axes[mode]?.labels.indexOf(label);
			await (i >= 0 ? showCard(mode, i) : search(query.value = label));
		}));
	}
}

/** @param {string} title @param {string[]} head @param {string[][]} rows */
function tableOf(title, head, rows) {
	const line = (/** @type {"th" | "td"} */ tag, /** @type {string[]} */ cells) => make("tr", ...cells.map(text => make(tag, text)));
	const table = make("table", make("thead", line("th", head)), make("tbody", ...rows.map(cells => line("td", cells))));
	const scroll = make("div", table);
	scroll.className = "scroll";
	enliven(table);
	return make("div", make("h4", title), scroll);
}

// Values

/**
 * A place in a figure that has a value: a mark, or a cell of a heat map.
 * @typedef {{x: number, y: number, width: number, height: number, text: () => string}} Spot
 * @typedef {{spots: Spot[], columns: number, current: number, file: string}} Reading
 */

/** @type {WeakMap<SVGSVGElement, Reading>} */
const readings = new WeakMap();
const bubble = one(document, "#value", HTMLElement);
const cursor = document.createElementNS("http://www.w3.org/2000/svg", "rect");
cursor.setAttribute("class", "cursor");

/** @param {Element} heat @param {string} name @returns {string[]} */
const names = (heat, name) => JSON.parse(heat.getAttribute(`data-${name}`) ?? "[]");

/** The cells of all the panels, row by row. @param {Element} heat */
function cellSpots(heat) {
	const rows = names(heat, "rows"), columns = names(heat, "columns"), axes = names(heat, "axes");
	const panels = [.../** @type {NodeListOf<SVGGElement>} */ (heat.querySelectorAll("[data-values]"))].map(panel => (
		{box: panel.getBBox(), name: panel.dataset.name, values: (panel.dataset.values ?? "").split(",")}));
	return rows.flatMap((row, i) => panels.flatMap(({box}) => columns.map((column, j) => {
		const width = box.width / columns.length, height = box.height / rows.length;
		const text = () => [`${axes[0]} ${row}, ${axes[1]} ${column}`.replace(/[, ]+$/, ""),
			...panels.map(p => `${p.name} ${p.values[i * columns.length + j] || "missing"}`)].join("\n");
		return {x: box.x + j * width, y: box.y + i * height, width, height, text};
	})));
}

/** Takes over a figure's titles, so that the browser does not show them as well. @param {SVGSVGElement} svg */
function read(svg) {
	let reading = readings.get(svg);
	if (reading) return reading;
	const heat = svg.querySelector("[data-rows]"), spots = heat ? cellSpots(heat) : [];
	reading = {spots, columns: heat ? spots.length / names(heat, "rows").length : 1, current: -1, file: fileOf(svg)};
	for (const title of svg.querySelectorAll("title")) {
		const mark = title.parentNode, text = title.textContent;
		if (mark instanceof SVGGeometryElement && !heat) {
			const {x, y, width, height} = mark.getBBox();
			spots.push({x, y, width, height, text: () => text});
		}
		title.remove();
	}
	readings.set(svg, reading);
	return reading;
}

/** @param {SVGSVGElement} svg */
function fileOf(svg) {
	const copy = /** @type {SVGSVGElement} */ (svg.cloneNode(true));
	copy.removeAttribute("tabindex");
	return readings.get(svg)?.file ?? new XMLSerializer().serializeToString(copy);
}

function hideValue() {
	bubble.hidden = true;
	cursor.remove();
}

/** @param {SVGSVGElement} svg @param {number} i @param {boolean} scroll */
function showValue(svg, i, scroll) {
	const reading = read(svg), spot = reading.spots[i];
	if (!spot) return hideValue();
	reading.current = i;
	const frame = {x: spot.x - 1, y: spot.y - 1, width: spot.width + 2, height: spot.height + 2};
	for (const [name, v] of Object.entries(frame)) cursor.setAttribute(name, String(v));
	svg.append(cursor);
	if (scroll) cursor.scrollIntoView({block: "nearest", inline: "nearest"});
	(svg.closest("dialog") ?? document.body).append(bubble);
	Object.assign(bubble, {textContent: spot.text(), hidden: false}).style.left = "0";
	const at = cursor.getBoundingClientRect(), {width, height} = bubble.getBoundingClientRect();
	const room = document.documentElement.clientWidth - width - 4;
	bubble.style.left = `${Math.max(4, Math.min(at.left + at.width / 2 - width / 2, room))}px`;
	bubble.style.top = `${at.top > height + 56 ? at.top - height - 6 : at.bottom + 6}px`;
}

/** Shows the mark that is nearest to the pointer, if one is near. @param {SVGSVGElement} svg @param {PointerEvent} event */
function point(svg, event) {
	const p = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM()?.inverse());
	let nearest = -1, least = 16;
	read(svg).spots.forEach(({x, y, width, height}, i) => {
		const dx = Math.abs(p.x - x - width / 2), dy = Math.abs(p.y - y - height / 2);
		const distance = Math.hypot(Math.max(0, dx - width / 2), Math.max(0, dy - height / 2)) + Math.hypot(dx, dy) / 1000;
		if (distance < least) [nearest, least] = [i, distance];
	});
	showValue(svg, nearest, false);
}

/** @param {SVGSVGElement} svg @param {KeyboardEvent} event */
function step(svg, event) {
	const {spots, columns, current} = read(svg);
	/** @type {Record<string, number>} */
	const moves = {ArrowRight: 1, ArrowLeft: -1, ArrowDown: columns, ArrowUp: -columns, Home: -current, End: spots.length - 1 - current};
	if (!(event.key in moves)) return;
	event.preventDefault();
	const next = current < 0 && event.key !== "End" ? 0 : current + moves[event.key];
	showValue(svg, next in spots ? next : current, true);
}

/** @param {HTMLElement} figure */
function animate(figure) {
	const svg = one(figure, "svg", SVGSVGElement), link = one(figure, "a", HTMLAnchorElement);
	const title = one(svg, "title", SVGElement).textContent;
	svg.tabIndex = 0;
	svg.setAttribute("role", "img");
	svg.setAttribute("aria-label", `${title}. The arrow keys read its values.`);
	svg.addEventListener("pointermove", event => point(svg, event));
	svg.addEventListener("pointerdown", event => point(svg, event));
	svg.addEventListener("pointerleave", event => event.pointerType === "touch" || hideValue());
	svg.addEventListener("keydown", event => step(svg, event));
	svg.addEventListener("blur", hideValue);
	link.setAttribute("aria-label", `Download ${title}`);
	link.addEventListener("click", () => { // the page may have been sent without its folder
		link.href = URL.createObjectURL(new Blob([fileOf(svg)], {type: "image/svg+xml"}));
		link.download = `${figure.dataset.file}.svg`;
	});
}

// A label's card

const card = one(document, "#card", HTMLDialogElement);

/** @param {number[]} values @param {number} reach @param {number} width @param {string[]} shades */
function pixels(values, reach, width, shades) {
	const canvas = Object.assign(make("canvas"), {width, height: values.length / width}), missing = shades.length - 1;
	const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
	values.forEach((v, i) => {
		context.fillStyle = shades[Number.isNaN(v) ? missing : Math.round((v / reach + 1) / 2 * (missing - 1))];
		context.fillRect(i % width, Math.floor(i / width), 1, 1);
	});
	return canvas.toDataURL();
}

/**
 * Copies a view's figure, fills it with one slice, and lists the cells that the model misses most.
 * @param {View} view @param {number} row @param {string} title @param {string[]} shades @param {Numbers} cells
 */
function besideModel(view, row, title, shades, cells) {
	const start = view.starts ? view.starts[row] : row * view.stride;
	const frame = [...document.querySelectorAll("figure")].find(f => f.dataset.file === view.figure);
	if (start === undefined || !frame) return [make("p", "To keep the page small, it holds the cells of only the slices that fit worst.")];
	const offsets = view.rows.flatMap(r => view.columns.map(c => start + r + c));
	const [value, model, fitted, residual] = view.planes.map(plane => offsets.map(offset => cells(plane + offset)));
	if (value.every(Number.isNaN)) return [make("p", `It has no values${view.suffix}.`)];
	const told = [value, model, value.map((v, i) => v - model[i])];
	const shown = fitted ? [fitted, fitted.map((v, i) => v - residual[i]), residual] : told;
	const reach = shown.flat().reduce((most, v) => Math.abs(v) > most ? Math.abs(v) : most, 0) || 1;

	const figure = /** @type {HTMLElement} */ (frame.cloneNode(true));
	const source = new DOMParser().parseFromString(fileOf(one(frame, "svg", SVGSVGElement)), "image/svg+xml").documentElement;
	one(figure, "svg", SVGSVGElement).replaceWith(source);
	figure.dataset.file = `${view.figure}_${row + 1}`;
	figure.querySelectorAll("[data-heading] text").forEach((line, i) => line.textContent = i > 0 ? "" : title.slice(0, 60) + view.suffix);
	one(figure, "title", SVGElement).textContent = title + view.suffix;
	figure.querySelectorAll("[data-values]").forEach((panel, i) => {
		panel.setAttribute("data-values", told[i].map(v => Number.isFinite(v) ? spell(v) : "").join());
		one(panel, "image", SVGImageElement).href.baseVal = pixels(shown[i], reach, view.columns.length, shades);
	});
	for (const tick of figure.querySelectorAll("[data-tick]")) {
		one(tick, "text", SVGElement).textContent = spell(Number((reach * Number(tick.getAttribute("data-tick"))).toPrecision(2)));
	}
	animate(figure);

	const heat = one(figure, "[data-rows]", SVGElement), rows = names(heat, "rows"), columns = names(heat, "columns");
	const worst = [...value.keys()].filter(i => Number.isFinite(shown[2][i])).sort((a, b) => Math.abs(shown[2][b]) - Math.abs(shown[2][a]));
	const lines = worst.slice(0, 10).map(i => [
		[rows[Math.floor(i / columns.length)], columns[i % columns.length]].filter(Boolean).join(" · "),
		spell(value[i]), spell(model[i]), (told[2][i] || shown[2][i]) > 0 ? "higher" : "lower",
	]);
	const head = [names(heat, "axes").filter(Boolean).join(" · "), `Measured ${view.value}`, "Model", "Measured is"];
	return [figure, tableOf(`The cells that the model misses most${view.suffix}`, head, lines)];
}

/** @param {Axis} axis @param {number} i @param {string[]} components @param {Numbers} loadings */
function describeFit(axis, i, components, loadings) {
	const rank = components.length;
	const at = (/** @type {number} */ label, /** @type {number} */ c) => loadings(axis.start + label * (rank + 4) + c);
	const [r2x, residual, limit, observed] = [0, 1, 2, 3].map(c => at(i, rank + c)), why = axis.why?.[axis.rows?.[i] ?? i];
	if (observed === 0) return {words: "It has no values.", rows: []};
	const verdict = why ? `It is an outlier: ${why}.` : Number.isNaN(limit) ? "It was not tested as an outlier." : "It is no outlier.";
	const explained = r2x > 0 ? `${(100 * r2x).toFixed(1)}%` : "none";
	return {
		words: `The model explains ${explained} of its ${spell(observed)} values (R2X), with a residual of ${spell(residual)}. ${verdict}`,
		rows: components.map((name, c) => {
			const place = 1 + axis.labels.filter((_, other) => at(other, c) > at(i, c)).length;
			return [name.replace("×", " (cannot be read)"), spell(at(i, c)), axis.rows ? "–" : `${place} of ${axis.total}`];
		}),
	};
}

/** The rows of the page's tables that name a label, for a result with no model. @param {string} label */
function mentions(label) {
	const word = (/** @type {string} */ text) => ` ${text.replace(/[\s,()]+/g, " ").trim()} `;
	const tables = [...document.querySelectorAll("section table")].flatMap(table => {
		const texts = (/** @type {Element} */ row) => [...row.children].map(cell => cell.textContent);
		const rows = [...table.querySelectorAll("tbody tr")].map(texts).filter(row => word(row.join(" ")).includes(word(label)));
		return rows.length > 0 ? [tableOf("What was found", texts(one(table, "tr", HTMLElement)), rows)] : [];
	});
	return tables.length > 0 ? tables : [make("p", "No change on this page names it.")];
}

/** @param {number} mode @param {number} i */
async function showCard(mode, i) {
	const [index, loadings, cells] = await Promise.all([loadIndex(), loadLoadings(), loadCells()]);
	const axis = index.axes[mode], title = `${axis.name} ${axis.labels[i]}`, beside = make("div");
	beside.className = "beside";
	card.replaceChildren(button("Close", () => card.close()), Object.assign(make("h2", title), {id: "card-title"}));
	if (index.components.length === 0) {
		beside.append(...mentions(axis.labels[i]));
	} else {
		const {words, rows} = describeFit(axis, i, index.components, loadings);
		card.append(make("p", words));
		if (rows.length > 0) beside.append(tableOf("Its loadings", ["Component", "Loading", "Place from the top"], rows));
	}
	const facts = axis.facts.map(fact => [fact.name, fact.values[i]]).filter(([, value]) => value !== "");
	if (facts.length > 0) beside.append(tableOf("What is known of it", ["Annotation", "Value"], facts));
	card.append(beside);
	for (const view of index.views.filter(v => v.axis === mode)) {
		beside.append(...besideModel(view, axis.rows?.[i] ?? i, title, index.shades, cells));
	}
	card.showModal();
}

// Search

const query = one(document, "#query", HTMLInputElement), found = one(document, "#found", HTMLElement);

/** Lists the labels that hold some text, the equal ones first, and then those with it in an annotation. @param {string} text */
async function search(text) {
	const {axes} = await loadIndex(), wanted = text.trim().toLowerCase(), most = 50;
	if (text !== query.value) return;
	/** @type {[number, number, string][][]} */
	const matches = [[], [], []];
	axes.forEach((axis, mode) => axis.labels.forEach((label, i) => {
		const own = label.toLowerCase();
		const fact = axis.facts.find(f => !f.name.startsWith("predicted ") && f.values[i].toLowerCase() === wanted);
		if (own.includes(wanted)) matches[own === wanted ? 0 : 1].push([mode, i, ""]);
		else if (fact) matches[2].push([mode, i, `, ${fact.name} ${fact.values[i]}`]);
	}));
	const all = matches.flat();
	one(found, "ul", HTMLElement).replaceChildren(...all.slice(0, most).map(([mode, i, note]) => {
		const choice = button(axes[mode].labels[i], () => showCard(mode, i));
		choice.append(" ", Object.assign(make("span", axes[mode].name + note), {className: "aside"}));
		return make("li", choice);
	}));
	one(found, "[role=status]", HTMLElement).textContent =
		all.length === 0 ? "No label matches." : all.length > most ? `These are the first ${most} of ${all.length}.` : "";
	found.hidden = wanted === "";
}

/** @param {KeyboardEvent} event */
async function choose(event) {
	if (event.key === "Enter" && event.target === query) {
		event.preventDefault();
		await search(query.value);
		if (!found.hidden) found.querySelector("button")?.click();
	} else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
		event.preventDefault();
		const stops = [query, ...found.querySelectorAll("button")];
		stops[stops.findIndex(stop => stop === event.target) + (event.key === "ArrowDown" ? 1 : -1)]?.focus();
	} else if (event.key === "Escape") {
		query.focus();
		found.hidden = true;
	}
}

const searchBox = one(document, "search", HTMLElement);
searchBox.addEventListener("keydown", choose);
query.addEventListener("input", () => search(query.value));
card.addEventListener("close", () => {
	hideValue();
	if (document.activeElement === query) query.select();
});
document.addEventListener("pointerdown", event => {
	if (event.target instanceof Element && !event.target.closest("search, dialog")) found.hidden = true;
	if (event.target instanceof Element && !event.target.closest("svg")) hideValue();
});
document.addEventListener("keydown", event => {
	if (event.key === "Escape") hideValue();
	if (event.key === "/" && event.target !== query && !card.open) {
		event.preventDefault();
		query.select();
		query.focus();
	}
});
document.addEventListener("wheel", hideValue, {passive: true});
document.addEventListener("touchmove", hideValue, {passive: true});
document.querySelectorAll("table").forEach(enliven);
document.querySelectorAll("figure").forEach(animate);
for (const element of [searchBox, ...document.querySelectorAll(".hint")]) element.removeAttribute("hidden");
