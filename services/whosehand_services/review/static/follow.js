// Shows a running job's progress, and its answers once it has ended.

const card = document.querySelector("#following");
const [count, bar, outlook] = card.children;
const calm = outlook.textContent;
let first;

function timeLeft({ done, total }) {
  first ??= { done, at: Date.now() };
  if (done - first.done < 3) return "";
  const minutes = Math.round((((Date.now() - first.at) / (done - first.done)) * (total - done)) / 60_000);
  return minutes < 1 ? "Less than a minute is left. " : `About ${minutes} min left. `;
}

for (let pause = 300; ; pause = Math.min(pause * 1.3, 2000)) {
  await new Promise((resolve) => setTimeout(resolve, pause));
  const response = await fetch(card.dataset.progress, { headers: { Accept: "application/json" } }).catch(() => null);
  if (!response || response.status >= 500) {
    outlook.textContent = "The service does not answer. The job is safe, and this page keeps trying.";
    continue;
  }
  const job = await response.json();
  if (job.state !== "running") break;
  if (job.done < job.total) {
    count.textContent = `${job.done} of ${job.total} page${job.total === 1 ? "" : "s"} read`;
    Object.assign(bar, { max: job.total, value: job.done });
    outlook.textContent = timeLeft(job) + calm;
  } else {
    count.textContent = "Comparing the pages";
    bar.removeAttribute("value");
    outlook.textContent = calm;
  }
}
location.reload();
