/**
 * The model that `reference` names: "provider/id" or a bare id, which may itself hold slashes.
 * A bare id that several providers offer means the preferred provider's; it is never guessed among the others.
 */
export function findModel<M extends { provider: string; id: string }>(
  reference: string,
  models: M[],
  preferredProvider: string | undefined,
): M | undefined {
  for (const fold of [(text: string) => text, (text: string) => text.toLowerCase()]) {
    const wanted = fold(reference.trim());
    const named = models.find((model) => fold(`${model.provider}/${model.id}`) === wanted);
    const sameId = models.filter((model) => fold(model.id) === wanted);
    const preferred = sameId.find((model) => model.provider === preferredProvider);
    const found = named ?? preferred ?? (sameId.length === 1 ? sameId[0] : undefined);
    if (found) return found;
  }
  return undefined;
}
