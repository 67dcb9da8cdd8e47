/**
 * The model that `reference` names: "provider/id" or a bare id, which may itself hold slashes.
 * A bare id that several providers offer means the preferred provider's; it is never guessed among the others.
 */
export function findModel<M extends { provider: string; id: string }>(
  reference: string,
  models: M[],
  preferredProvider: string | undefined,
): M | undefined {
  // A router's ids look like "anthropic/…". A model that its own provider has dropped must not move there unasked.
  const namesProvider = [preferredProvider, ...models.map((model) => model.provider)].some((provider) =>
    isOfProvider(reference, provider),
  );
  const named = (nameOf: (model: M) => string): M[] =>
    models.filter((model) => nameOf(model).toLowerCase() === reference.trim().toLowerCase());
  const sameId = named((model) => model.id);
  return (
    named((model) => `${model.provider}/${model.id}`)[0] ??
    sameId.find((model) => model.provider === preferredProvider) ??
    (sameId.length === 1 && !namesProvider ? sameId[0] : undefined)
  );
}

export function isOfProvider(reference: string, provider: string | undefined): boolean {
  return provider !== undefined && reference.trim().toLowerCase().startsWith(`${provider.toLowerCase()}/`);
}

/** The entries of `inference.cheaperModels`. */
export function referencesIn(list: string): string[] {
  return list.split(/[\s,]+/).filter(Boolean);
}

/** The model that the list names for this provider. It never takes a conversation to another. */
export function cheaperModelAt<M extends { provider: string; id: string }>(
  provider: string,
  list: string,
  models: M[],
): M | undefined {
  const own = models.filter((model) => model.provider === provider);
  const reference = referencesIn(list).find((each) => isOfProvider(each, provider));
  return reference ? findModel(reference, own, undefined) : undefined;
}
