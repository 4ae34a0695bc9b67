// The form works without this. With it, the page and the typed text outlast any failure.
const form = document.querySelector("form"), answer = document.getElementById("answer");
const boxes = [...form.querySelectorAll("textarea")], longest = Number(form.dataset.longest);
let latest = null;

function warn(message) {
  const line = Object.assign(document.createElement("p"), { textContent: message });
  line.setAttribute("role", "alert");
  answer.replaceChildren(line);
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  latest?.abort();
  answer.removeAttribute("aria-busy");
  if (!("cuts" in form.dataset) && boxes.some((box) => [...box.value].length > longest)) {
    return warn(`The limit is ${longest.toLocaleString("en")} characters; shorten the text.`);
  }
  const { signal } = (latest = new AbortController());
  const body = new URLSearchParams(new FormData(form, event.submitter));
  // One character over the limit tells the server that the text was cut.
  for (const box of boxes) body.set(box.name, [...box.value].slice(0, longest + 1).join(""));
  answer.setAttribute("aria-busy", "true");
  try {
    const response = await fetch(location.origin + location.pathname, { method: "POST", body, signal });
    if (response.ok) {
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      answer.replaceChildren(...page.getElementById("answer").childNodes);
      // So that the next text takes this one's place, unless the user has typed on.
      const isAsSent = boxes[0].value === body.get(boxes[0].name);
      if (isAsSent && !answer.querySelector("[role=alert]") && !body.has("generate")) boxes[0].select();
    } else {
      warn((await response.json()).error);
    }
  } catch {
    if (signal.aborted) return;
    warn("The server does not answer. Your text is still here; try again once it is back.");
  }
  answer.removeAttribute("aria-busy");
});

for (const [number, box] of boxes.entries()) {
  box.addEventListener("keydown", (event) => {
    // While Chinese or Japanese is being typed, Enter picks a character.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
    event.preventDefault();
    if (boxes[number + 1]?.value === "") boxes[number + 1].focus();
    else form.requestSubmit(form.querySelector("button"));
  });
}
