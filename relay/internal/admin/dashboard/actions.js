// What the operator does: questions, forms, and what comes of them.

import { call } from "./api.js";
import { byID, setText } from "./dom.js";

/** Sends "change" after each action. */
export const actions = new EventTarget();

/**
 * @param {string} id
 * @returns {Promise<string>} the value of the button that closed it
 */
function showDialog(id) {
  const dialog = /** @type {HTMLDialogElement} */ (byID(id));
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue)));
}

/** @param {unknown} error */
export function sentence(error) {
  const text = error instanceof Error ? error.message : String(error);
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** @param {() => Promise<unknown>} action */
export async function attempt(action) {
  try {
    await action();
  } catch (error) {
    setText("failure-text", sentence(error));
    showDialog("failure");
  }
  actions.dispatchEvent(new Event("change"));
}

/**
 * Posts to the API if the operator says yes.
 * @param {string} verb
 * @param {string} question
 * @param {string} path
 * @param {object} [body]
 */
export async function askAndPost(verb, question, path, body) {
  setText("question-text", question);
  setText("yes", verb);
  if (await showDialog("question")) await attempt(() => call("POST", path, body));
}

/**
 * @param {string} id of a form with a place for its error
 * @param {(fields: Record<string, string>) => Promise<unknown>} submit
 */
export function onSubmit(id, submit) {
  const form = /** @type {HTMLFormElement} */ (byID(id));
  form.onsubmit = async (event) => {
    event.preventDefault();
    showError(id, "");
    try {
      await submit(Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value).trim()])));
      form.reset();
    } catch (error) {
      showError(id, sentence(error));
    }
    actions.dispatchEvent(new Event("change"));
  };
}

/**
 * @param {string} form its id
 * @param {string} text
 */
export const showError = (form, text) => byID(form).querySelector(".error")?.replaceChildren(text);

/** @param {{name: string, url: string}} invitation */
export function showInvitation({ name, url }) {
  const field = /** @type {HTMLTextAreaElement} */ (byID("invitation-url"));
  field.value = url;
  setText("invitation-title", `The relay URL of ${name}`);
  setText("copy", "Copy");
  byID("copy").hidden = !isSecureContext; // only such a page has the clipboard
  byID("copy").onclick = () => attempt(() => navigator.clipboard.writeText(url).then(() => setText("copy", "Copied")));
  showDialog("invitation").then(() => (field.value = ""));
  field.select();
}
