// Fetches evidence, which the service works out for only a few pages at a time.

/** Resolves to the evidence as HTML, or to null if it cannot be had. */
export async function evidenceAt(address) {
  let response;
  while ((response = await fetch(address).catch(() => null))?.status === 202) {
    await new Promise((resolve) => setTimeout(resolve, 700));
  }
  return response?.ok && !response.redirected ? response.text() : null;
}

/** Put the evidence in place of the note, with its plain link, that `place` holds. */
export async function showEvidence(place, address) {
  const note = place.firstElementChild;
  const fallback = [...note.childNodes];
  note.textContent = "Working out the evidence…";
  const evidence = await evidenceAt(address);
  if (evidence) place.innerHTML = evidence;
  else note.replaceChildren("The evidence could not be fetched. ", ...fallback);
}
