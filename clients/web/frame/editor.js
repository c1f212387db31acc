// The picture and the controls beside it: the view, the tool and the class that the user has
// chosen, and how the session's frame looks with them.

import { byId, find, press } from "../common/dom.js";
import { attempt, onChoice, report, whileBusy } from "../common/messages.js";
import { VIEWS } from "./layers.js";
import { OBJECT_TOOLS } from "./objects.js";
import { showClasses, showLegend, showReadings, showState } from "./panels.js";
import { Pointer } from "./pointer.js";
import { Tools } from "./tools.js";
import { Viewer } from "./viewer.js";

/** @typedef {import("./review.js").Review} Review */

const LIGHTENED_GAMMA = 1.8;
const CLASSLESS_TOOLS = ["look", "erase", ...OBJECT_TOOLS];

const opacity = find("#opacity", HTMLInputElement);
const gamma = find("#gamma", HTMLInputElement);
const spread = find("#spread", HTMLInputElement);
const radius = find("#radius", HTMLInputElement);

export class Editor {
  viewer = new Viewer(find("#canvas", HTMLCanvasElement), () => this.#showPointer());
  #view = "labels";
  /** Views of depth are entered to look, so they have a tool apart from the views of labels. */
  #tool = { labels: "look", depth: "look" };
  #class = "";
  /**
   * What the viewer holds, or is about to.
   * @type {{review?: Review, view?: string, labelling?: Review["labelling"]}}
   */
  #painted = {};
  #session;

  /** @param {import("./session.js").Session} session */
  constructor(session) {
    this.#session = session;
    this.tools = new Tools(this.viewer, session);
    this.pointer = new Pointer(this.viewer, (down) => this.tools.begin(down, this.pen));
    onChoice("views", (view) => this.chooseView(view));
    onChoice("tools", (tool) => this.chooseTool(tool));
    onChoice("classes", (name) => this.chooseClass(name));
    opacity.addEventListener("input", () =>
      this.#setOpacity((VIEWS[this.view].opacity = opacity.valueAsNumber)),
    );
    gamma.addEventListener("input", () => this.viewer.setGamma(gamma.valueAsNumber));
    radius.addEventListener("input", () => attempt(() => this.render()));
  }

  /** A job with no labels shows its disparity instead. */
  get view() {
    const lacking = this.#session.frame.review?.correctable === false;
    return lacking && VIEWS[this.#view].showsLabels ? "disparity" : this.#view;
  }

  get #toolSlot() {
    return VIEWS[this.view].showsLabels ? "labels" : "depth";
  }

  /** @returns {import("./tools.js").Pen} */
  get pen() {
    const tool = this.#session.frame.corners.length ? "polygon" : this.#tool[this.#toolSlot];
    return { tool, class: this.#class, radius: radius.valueAsNumber, spread: spread.checked };
  }

  /** @param {string} view */
  chooseView(view) {
    this.#view = view;
    this.#tool.depth = "look";
    this.render();
  }

  /** @param {string} tool */
  chooseTool(tool) {
    if (tool === this.pen.tool) return;
    return this.#session.withoutPolygon(() => {
      if (OBJECT_TOOLS.includes(tool)) this.#view = "objects";
      this.#tool[this.#toolSlot] = tool;
      this.render();
      return true;
    });
  }

  /**
   * Whoever chooses a class over the labels wants to correct them.
   * @param {string | undefined} name
   */
  chooseClass(name) {
    if (!name) return;
    this.#class = name;
    const idle = CLASSLESS_TOOLS.includes(this.#tool.labels);
    if (idle && this.#toolSlot === "labels") this.#tool.labels = "click";
    this.render();
    byId("classes").querySelector("[aria-pressed=true]")?.scrollIntoView({ block: "nearest" });
  }

  /** @param {1 | -1} step */
  stepClass(step) {
    const classes = this.#session.frame.review?.classes ?? [];
    this.chooseClass(classes.at((classes.indexOf(this.#class) + step) % classes.length));
  }

  /** @param {1 | -1} step */
  resizeBrush(step) {
    radius.valueAsNumber += step * Math.ceil((radius.valueAsNumber + 1) / 5);
    this.render();
  }

  toggleFill() {
    this.#setOpacity(this.viewer.opacity ? 0 : VIEWS[this.view].opacity);
  }

  toggleLightening() {
    gamma.valueAsNumber = gamma.valueAsNumber > 1 ? 1 : LIGHTENED_GAMMA;
    this.viewer.setGamma(gamma.valueAsNumber);
  }

  /** @param {number} value */
  #setOpacity(value) {
    this.viewer.opacity = opacity.valueAsNumber = value;
    this.viewer.redraw();
  }

  /** Brings everything that it shows up to date. */
  render() {
    const review = this.#session.frame.review;
    const [painted, view] = [this.#painted, this.view];
    const labelling = VIEWS[view].showsLabels ? review?.labelling : undefined;
    if (review !== painted.review) this.#startFrame(review);
    if (view !== painted.view) this.#setOpacity(VIEWS[view].opacity);
    if (review !== painted.review || view !== painted.view || labelling !== painted.labelling) {
      this.#painted = { review, view, labelling };
      if (review) whileBusy(() => this.#paint(review, view));
    }
    press("views", view);
    press("tools", this.pen.tool);
    press("classes", this.#class);
    byId("brush-width").textContent = `${2 * radius.valueAsNumber + 1} px`;
    showState(this.#session);
    this.#showPointer();
  }

  /** Paints the view again if the last try failed. */
  resume() {
    if (!this.#painted.view) this.render();
  }

  /** @param {Review | undefined} review */
  #startFrame(review) {
    if (review?.correctable && !review.classes.includes(this.#class))
      this.#class = review.classes[0];
    showClasses(review);
    showLegend([]);
    this.viewer.setPhoto(review?.photo ?? null);
    this.viewer.setGamma(gamma.valueAsNumber);
  }

  /**
   * @param {Review} review
   * @param {string} view
   */
  async #paint(review, view) {
    const painting = this.#painted;
    try {
      const layer = VIEWS[view].paint(review);
      if (layer instanceof Promise) this.#showLayer();
      const ready = await layer;
      if (painting === this.#painted) this.#showLayer(ready);
    } catch (error) {
      if (painting !== this.#painted) return;
      this.#painted = { review };
      report("action", error);
    }
  }

  /** @param {import("./layers.js").Layer} [layer] */
  #showLayer(layer) {
    this.viewer.setLayer(layer?.pixels, layer?.lines);
    showLegend(layer?.legend ?? []);
  }

  #showPointer() {
    const { review, corners, stroke } = this.#session.frame;
    const [pen, pixel] = [this.pen, this.viewer.hovered];
    showReadings(review, pixel);
    this.viewer.canvas.dataset.tool = pen.tool;
    if (!review) return;
    const { hints } = review.corrections;
    const applied = new Set(review.applied.hints);
    const draws = review.correctable && !CLASSLESS_TOOLS.includes(pen.tool);
    const width = pen.tool === "brush" ? 2 * pen.radius + 1 : 0;
    this.viewer.marks = {
      hints: (stroke ? [...hints, stroke] : hints).map((hint) => ({
        hint,
        colour: review.colourOf(hint.class),
        pending: !applied.has(hint),
      })),
      corners,
      highlighted: stroke || corners.length ? undefined : hints[this.tools.pick(pixel)],
      tip: draws ? { colour: review.colourOf(pen.class), width } : undefined,
    };
    this.viewer.redraw();
  }
}
