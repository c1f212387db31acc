// A pair that is dropped on the page, or chosen in the dialog, becomes a job. The dialog starts
// empty each time, and closing it, in any way, calls off what it was sending.

import { call, callJson, finishedJob, jobPath, requireResult } from "../common/api.js";
import { byId, find, offer } from "../common/dom.js";
import { Refusal, Unreachable, explain } from "../common/errors.js";
import { inOrder, isImage, sideOf } from "../common/files.js";
import { attempt } from "../common/messages.js";

/** For a model whose best variant needs a calibration: one of format 1, or one with no net. */
const UNCALIBRATED_VARIANT = "Nw2D_EP";

const dialog = find("#upload", HTMLDialogElement);
const form = find("#upload-form", HTMLFormElement);
const cameras = find("#upload [name=camera]", HTMLSelectElement);
const models = find("#upload [name=model]", HTMLSelectElement);
const unit = find("#upload [name=unit]", HTMLSelectElement);

/** @type {AbortController | null} */
let sending = null;
/** Names what the form holds, so that sending it again after a lost reply stores it once. */
let idempotencyKey = "";

/** @param {string} name */
const input = (name) => find(`#upload [name=${name}]`, HTMLInputElement);

/** @param {string} name */
const filesOf = (name) => [...(input(name).files ?? [])];

/** Follows every change to the form. */
function changed() {
  idempotencyKey = crypto.getRandomValues(new Uint32Array(4)).join("-");
  byId("upload-error").textContent = "";
  byId("remove-calib").hidden = filesOf("calib").length === 0;
  input("right").disabled = input("joined").checked;
}

/**
 * @param {string} name
 * @param {File[]} files
 */
function setFiles(name, files) {
  const transfer = new DataTransfer();
  for (const file of files) transfer.items.add(file);
  input(name).files = transfer.files;
  changed();
}

/** @param {string} progress "" when nothing is being sent */
function showProgress(progress) {
  byId("upload-progress").textContent = progress;
  for (const control of form.querySelectorAll(".fields, #swap, #upload-send")) {
    if (control instanceof HTMLElement) control.inert = Boolean(progress);
  }
}

/** A model is offered with its own classes and with its finer ones. Each value is a query. */
async function offerChoices() {
  /**
   * @type {[{cameras: {name: string}[]},
   *         {models: {name: string, default: boolean, ready: boolean, finer: {name: string}?}[]}]}
   */
  const [stored, served] = await Promise.all([callJson("v1/cameras"), callJson("v1/models")]);
  offer(
    cameras,
    stored.cameras.map(({ name }) => new Option(name, name)),
  );
  const options = [];
  for (const { name, finer, default: isDefault } of served.models.filter(({ ready }) => ready)) {
    if (!isDefault) options.push(new Option(name, `model=${name}`));
    if (finer)
      options.push(
        new Option(`${name}, ${finer.name} classes`, `model=${name}&classes=${finer.name}`),
      );
  }
  offer(models, options);
}

function openDialog() {
  if (dialog.open) return;
  form.reset();
  changed();
  byId("unit-row").hidden = byId("unchecked-row").hidden = true;
  dialog.showModal();
  attempt(offerChoices);
}

/**
 * Sorts dropped files into the dialog. KITTI's two views share a name and lie in different folders,
 * so an image that comes alone, with no side in its name, fills the first empty place. If
 * there is none, it starts a new pair.
 * @param {File[]} files
 */
function takeFiles(files) {
  const images = inOrder(files.filter(isImage));
  const calibration = files.filter((file) => !isImage(file));
  if (images.length > 2) throw new Error("Drop one pair at a time.");
  if (calibration.length) {
    cameras.value = "";
    setFiles("calib", calibration);
  }
  if (images.length)
    input("joined").checked = images.length === 1 && /\.mpo$/i.test(images[0].name);
  if (images.length === 2) {
    setFiles("left", [images[0]]);
    setFiles("right", [images[1]]);
  } else if (images.length === 1) {
    const side = sideOf(images[0]);
    const half = filesOf("left").length > filesOf("right").length && !input("joined").checked;
    if (!side && filesOf("left").length) setFiles("right", []);
    setFiles(side ?? (half ? "right" : "left"), images);
  }
}

function readForm() {
  const body = new FormData();
  const parts = input("joined").checked ? { pair: "left" } : { left: "left", right: "right" };
  for (const [part, field] of Object.entries({ ...parts, calib: "calib" })) {
    for (const file of filesOf(field)) body.append(part, file);
  }
  const query = new URLSearchParams(input("options").value.trim());
  for (const [name, value] of new URLSearchParams(models.value)) query.set(name, value);
  if (cameras.value) query.set("camera", cameras.value);
  if (unit.value) query.set("baseline_unit", unit.value);
  if (input("unchecked").checked) query.set("check_pair", "false");
  if (!query.has("metadata"))
    query.set("metadata", JSON.stringify({ name: filesOf("left")[0].name }));
  return { body, query };
}

/**
 * Once the whole body has gone, the daemon will store the job whatever we do. The call then runs
 * on after a cancel, since only its reply says which job to delete.
 * @param {ReturnType<typeof readForm>} upload
 * @param {AbortSignal} cancel
 * @returns {Promise<import("../common/api.js").Job>}
 */
async function post({ body, query }, cancel) {
  const cut = new AbortController();
  let sent = 0;
  cancel.throwIfAborted();
  cancel.addEventListener("abort", () => sent < 1 && cut.abort());
  try {
    return await callJson(`v1/jobs?${query}`, {
      method: "POST",
      body,
      headers: { "Idempotency-Key": idempotencyKey },
      signal: cut.signal,
      onSent(share) {
        sent = share;
        if (!cancel.aborted) showProgress(`Sending, ${Math.floor(100 * share)}%`);
      },
    });
  } catch (error) {
    const uncalibrated = error instanceof Refusal && error.code === "calibration_required";
    if (!uncalibrated || query.has("variant")) throw error;
    query.set("variant", UNCALIBRATED_VARIANT);
    return post({ body, query }, cancel);
  }
}

/**
 * Gives the id of the finished job. One that is cancelled or fails is not left in the store.
 * @param {AbortSignal} cancel
 */
async function send(cancel) {
  const { id } = await post(readForm(), cancel);
  try {
    if (!cancel.aborted) showProgress("Labelling");
    requireResult(await finishedJob(id, cancel));
    return id;
  } catch (error) {
    if (!(error instanceof Unreachable)) await call(jobPath(id), { method: "DELETE" });
    throw error;
  }
}

/** @param {unknown} error */
function showFailure(error) {
  const { code = "", message = "" } = error instanceof Refusal ? error : {};
  byId("upload-error").textContent = explain(error);
  if (code === "baseline_unit_required") byId("unit-row").hidden = false;
  if (message.includes("check_pair")) byId("unchecked-row").hidden = false;
}

function cancel() {
  sending?.abort();
  sending = null;
  showProgress("");
}

/** @param {(id: string) => Promise<unknown>} open shows the new job */
async function submit(open) {
  if (sending) return;
  const { signal } = (sending = new AbortController());
  byId("upload-error").textContent = "";
  showProgress("Sending");
  const id = await send(signal).catch((error) => void (signal.aborted || showFailure(error)));
  if (signal.aborted) return;
  cancel();
  if (!id) return;
  dialog.close();
  await open(id);
}

function watchDrops() {
  addEventListener("dragover", (event) => {
    event.preventDefault();
    document.body.classList.add("dropping");
  });
  addEventListener("dragleave", () => document.body.classList.remove("dropping"));
  addEventListener("drop", (event) => {
    document.body.classList.remove("dropping");
    if (event.target instanceof HTMLInputElement && event.target.type === "file") return;
    event.preventDefault();
    const files = [...(event.dataTransfer?.files ?? [])];
    if (!files.length || sending) return;
    openDialog();
    try {
      takeFiles(files);
      byId("upload-send").focus();
    } catch (error) {
      showFailure(error);
    }
  });
}

/** @param {(id: string) => Promise<unknown>} open shows the new job */
export function watchUploads(open) {
  byId("open-pair").addEventListener("click", openDialog);
  byId("upload-cancel").addEventListener("click", () => {
    cancel();
    dialog.close();
  });
  dialog.addEventListener("close", () => dialog.open || cancel());
  // A calibration comes from a file or from a stored camera, whichever was chosen last.
  input("calib").addEventListener("change", () => (cameras.value = ""));
  cameras.addEventListener("change", () => cameras.value && setFiles("calib", []));
  byId("remove-calib").addEventListener("click", () => setFiles("calib", []));
  form.addEventListener("input", changed);
  byId("swap").addEventListener("click", () => {
    const left = filesOf("left");
    setFiles("left", filesOf("right"));
    setFiles("right", left);
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(() => submit(open));
  });
  watchDrops();
}
