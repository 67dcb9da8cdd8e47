/** Replaces a member of one object. The function returned puts it back, unless someone else has replaced it since. */
export function override<T extends object, K extends keyof T>(target: T, key: K, value: T[K]): () => void {
  const [wasOwn, before] = [Object.hasOwn(target, key), target[key]];
  target[key] = value;
  return () => {
    if (target[key] !== value) return;
    // A setter or a proxy has passed the value on, and must pass the old one on too.
    if (wasOwn || !Object.hasOwn(target, key)) target[key] = before;
    else delete target[key];
  };
}
