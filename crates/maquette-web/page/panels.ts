// The panels over the picture: the picked part, the warnings of loading, and the findings of checking.

import type { Finding, Hit } from "../src/index.js";
import { byId, withText } from "./dom.js";

const MOST_LISTED = 200;

const counted = (count: number, noun: string) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** Fills a folding panel. With no `summary`, it is hidden. */
export function fill(id: "warnings" | "findings", summary: string, items: HTMLElement[] = []): void {
  const panel = byId<HTMLDetailsElement>(id);
  Object.assign(panel, { hidden: !summary, open: id === "findings" });
  panel.firstElementChild!.textContent = summary;
  panel.lastElementChild!.replaceChildren(...items);
}

export function showWarnings(warnings: readonly string[]): void {
  const lacksFiles = warnings.some((warning) => /cannot (be )?read/.test(warning));
  const summary = counted(warnings.length, "warning") + (lacksFiles ? ". Open the missing files to add them." : "");
  fill("warnings", warnings.length ? summary : "", warnings.slice(0, MOST_LISTED).map((warning) => withText("li", warning)));
}

export function showFindings(findings: Finding[]): void {
  const item = ({ severity, code, place, message, count, advice }: Finding) => {
    const [entry, more] = [withText("li", ""), count > 1 ? ` (and ${count - 1} more like it)` : ""];
    entry.append(withText("code", `${severity}: ${code}`, severity), `${place && `${place}: `}${message}${more}`, withText("small", advice ?? ""));
    return entry;
  };
  fill("findings", findings.length ? counted(findings.length, "finding") : "Nothing is wrong.", findings.slice(0, MOST_LISTED).map(item));
}

export function showHit(hit: Hit | null): void {
  byId("picked").hidden = !hit;
  if (!hit) return;
  const rows = {
    Node: hit.nodeName ?? `${hit.node}`,
    Mesh: hit.meshName,
    Material: hit.materialName,
    At: hit.position.map((value) => Number(value.toPrecision(3))).join(", "),
  };
  const cells = Object.entries(rows).flatMap(([label, value]) => (value ? [withText("dt", label), withText("dd", value)] : []));
  byId("picked").replaceChildren(...cells);
}
