// Numbers, times and sizes in words.

export function number(value, digits = 7) {
  if (typeof value !== "number") return String(value ?? "");
  if (Number.isInteger(value) && Math.abs(value) < 1e9) return String(value);
  const rounded = Number(value.toPrecision(digits));
  return Math.abs(rounded) < 1e-4 || Math.abs(rounded) >= 1e9 ? rounded.toExponential() : String(rounded);
}

export const count = (value) => (value == null ? "unknown" : value.toLocaleString("en"));
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
export const dollars = (value) => (value == null ? "unknown" : `$${value.toFixed(value && value < 0.01 ? 4 : 2)}`);
export const plain = (value) => (typeof value === "string" ? value : JSON.stringify(value, null, 2));

export function duration(seconds) {
  if (seconds < 1) return `${number(seconds * 1000, 2)} ms`;
  if (seconds < 59.5) return `${number(seconds, 2)} s`;
  const whole = Math.round(seconds);
  const minutes = Math.floor(whole / 60);
  return whole < 3600 ? `${minutes} min ${whole % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function clock(seconds) {
  const whole = Math.max(0, Math.floor(seconds));
  const two = (part) => String(part).padStart(2, "0");
  return `${Math.floor(whole / 3600)}:${two(Math.floor(whole / 60) % 60)}:${two(whole % 60)}`;
}

export function size(bytes) {
  const power = Math.min(3, Math.floor(Math.log10(bytes || 1) / 3));
  return `${number(bytes / 1000 ** power, 3)} ${["B", "kB", "MB", "GB"][power]}`;
}

export const moment = (time) => new Date(time * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });

/** A run's folder is named for when it began, in UTC. */
export function runName(name) {
  const parts = /^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)/.exec(name);
  return parts ? `${parts.slice(1, 4).join("-")} ${parts.slice(4).join(":")} UTC` : name;
}

export const STATUS_TONES = { GATED: "good", UNGATED: "warn", FAILED: "bad", RUNNING: "live" };
export const STATE_TONES = { finished: "good", cancelled: "warn", failed: "bad", running: "live" };
