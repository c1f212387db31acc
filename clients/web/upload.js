// A pair that is dropped on the page, or chosen in the dialog, becomes a job.

import { Refusal, callJson, finishedJob } from "./api.js";
import { attempt, byId, explain, find, say } from "./dom.js";

const IMAGE_NAME = /\.(png|jpe?g|p[gpn]m)$/i;
const RIGHT_NAME = /right|(^|[^a-z])r([^a-z]|$)|[a-z]R\./;

const dialog = find("#upload", HTMLDialogElement);
const cameras = find("#upload [name=camera]", HTMLSelectElement);

/** @param {string} name */
const input = (name) => find(`#upload [name=${name}]`, HTMLInputElement);

/** @param {string} name */
const filesOf = (name) => [...(input(name).files ?? [])];

/**
 * @param {string} name
 * @param {File[]} files
 */
function setFiles(name, files) {
  const transfer = new DataTransfer();
  for (const file of files) transfer.items.add(file);
  input(name).files = transfer.files;
}

async function openDialog() {
  byId("upload-error").textContent = "";
  say("");
  if (!dialog.open) dialog.showModal();
  /** @type {{cameras: {name: string}[]}} */
  const stored = await callJson("v1/cameras");
  const chosen = cameras.value;
  const options = stored.cameras.map(({ name }) => new Option(name, name, false, name === chosen));
  cameras.replaceChildren(new Option("none", ""), ...options);
}

/**
 * Sorts dropped files into the dialog. Two images are told apart by their names. KITTI's two
 * share a name and lie in different folders, so one image alone fills the first empty place.
 * @param {File[]} files
 */
function takeFiles(files) {
  const isImage = (/** @type {File} */ file) =>
    IMAGE_NAME.test(file.name) || file.type.startsWith("image/");
  const isRight = (/** @type {File} */ file) => Number(RIGHT_NAME.test(file.name));
  const images = files.filter(isImage);
  const calibration = files.filter((file) => !isImage(file));
  if (images.length > 2)
    throw new Error("Drop one pair at a time. `stereomrf upload` sends a folder.");
  if (calibration.length) {
    setFiles("calib", calibration);
    cameras.value = "";
  }
  images.sort((a, b) => isRight(a) - isRight(b) || a.name.localeCompare(b.name));
  const second = images.length === 1 && (isRight(images[0]) || filesOf("left").length > 0);
  images.forEach((image, index) => setFiles(index || second ? "right" : "left", [image]));
}

/** @returns {Promise<string>} the id of the finished job */
async function send() {
  const body = new FormData();
  for (const name of ["left", "right", ...(cameras.value ? [] : ["calib"])]) {
    for (const file of filesOf(name)) body.append(name, file);
  }
  const query = new URLSearchParams(input("options").value.trim());
  if (cameras.value) query.set("camera", cameras.value);
  if (!query.has("metadata"))
    query.set("metadata", JSON.stringify({ name: filesOf("left")[0].name }));
  const post = () => callJson(`v1/jobs?${query}`, { method: "POST", body });
  const job = await post().catch((error) => {
    const uncalibrated = error instanceof Refusal && error.code === "calibration_required";
    if (!uncalibrated || query.has("variant")) throw error;
    query.set("variant", "Nw2D_EP");
    return post();
  });
  return (await finishedJob(job.id)).id;
}

/** @param {(id: string) => Promise<void>} open shows the new job */
async function submit(open) {
  const button = find("#upload-send", HTMLButtonElement);
  byId("upload-error").textContent = "";
  button.disabled = true;
  const id = await send().catch(
    (error) => void (byId("upload-error").textContent = explain(error)),
  );
  button.disabled = false;
  if (!id) return;
  dialog.close();
  // The calibration stays, since the next pair is likely from the same camera.
  for (const name of ["left", "right"]) setFiles(name, []);
  await open(id);
}

/** @param {(id: string) => Promise<void>} open shows the new job */
export function watchUploads(open) {
  byId("open-pair").addEventListener("click", () => attempt(openDialog));
  byId("upload-cancel").addEventListener("click", () => dialog.close());
  input("calib").addEventListener("change", () => (cameras.value = ""));
  byId("swap").addEventListener("click", () => {
    const left = filesOf("left");
    setFiles("left", filesOf("right"));
    setFiles("right", left);
  });
  byId("upload-form").addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(() => submit(open));
  });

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
    if (!files.length) return;
    attempt(async () => {
      takeFiles(files);
      await openDialog();
      byId("upload-send").focus();
    });
  });
}
