import { expect, test } from "vitest";
import { call } from "./support/model.ts";
import { deployShipped } from "./support/shipped.ts";

const awkward = "Pay 100% of $(bill) & \\1 @café";

test("tasks and notes stay the person's own Markdown, and a chat continues", async () => {
  const tasks = "# Mine\r\n```\r\n- [ ] Sample\r\n```\r\n  * [ ] Call Bo  \r\n- [X] Rest\r\n\r\nNo newline";
  const note = "---\ntags: [ops]\n---\nThe Pager rota  ";
  const system = await deployShipped({ "TASKS.md": tasks, "notes/old/rota.md": note });
  const { use, file } = system;

  const [, twice, , badDate, fenced, open] = await use(
    "task-manager",
    call("create-task", { title: awkward, due: "2026-03-01" }),
    call("create-task", { title: awkward }),
    call("update-task", { title: "Call Bo", status: "done", priority: "high" }),
    call("update-task", { title: awkward, due: "2026-02-30" }),
    call("update-task", { title: "Sample", status: "done" }),
    call("list-tasks"),
  );
  expect(twice).toContain("Already on line 9");
  expect(badDate).toContain("not a date");
  expect(fenced).toContain("No task matches");
  expect(open).toContain(`1 of 3 tasks.\n# Mine\n9: [ ] ${awkward}`);
  expect(file("TASKS.md")).toBe(
    `${tasks.replace("[ ] Call Bo", "[x] Call Bo (priority: high)")}\r\n- [ ] ${awkward} (due: 2026-03-01)\r\n`,
  );

  const [, taken, , , outside, byWord, byTag] = await use(
    "note-taker",
    call("create-note", { title: "Café / plan", body: awkward, tags: "money" }),
    call("create-note", { title: "Café plan", body: "Other" }),
    call("tag-note", { path: "notes/café-plan.md", tags: "#q1 money" }),
    call("tag-note", { path: "notes/old/rota.md", tags: "ops team" }),
    call("tag-note", { path: "TASKS.md", tags: "ops" }),
    call("search-notes", { words: "CAFÉ $(bill)" }),
    call("search-notes", { words: "pager", tag: "ops" }),
  );
  expect(taken).toContain("exists");
  expect(outside).toContain("not a note");
  expect(file("notes/café-plan.md")).toBe(`# Café / plan\n\n${awkward}\n\nTags: #money #q1\n`);
  expect(file("notes/old/rota.md")).toBe(`${note}\n\nTags: #team\n`);
  expect(byWord).toContain(`3: ${awkward}\n1 of 2 notes.`);
  expect(byTag).toContain("notes/old/rota.md #ops #team\n  4: The Pager rota");

  const followUp = await system.start("chat", "My name is Ada.");
  await system.finished(followUp);
  await system.finished(await system.start("chat", "Who am I?", { followUp }));
  expect(system.model.requests.at(-1)).toMatchObject({
    tools: [],
    userTexts: ["My name is Ada.", "Who am I?"],
  });
});

test("the calendar writes valid iCalendar, and keeps what others wrote", async () => {
  const alarm = "BEGIN:VALARM\r\nACTION:DISPLAY\r\nDESCRIPTION:Soon\r\nTRIGGER:-PT5M\r\nEND:VALARM\r\n";
  const theirs = [
    "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:other",
    "BEGIN:VEVENT\r\nUID:weekly\r\nDTSTART:20260105T120000Z\r\nRRULE:FREQ=WEEKLY\r\nSUMMARY:Lunch\r\nEND:VEVENT",
    "BEGIN:VEVENT\r\nUID:dentist\r\nDTSTART;TZID=America/New_York:20260701T030000\r\nDURATION:PT1H",
    `SUMMARY:Den\r\n tist\r\nX-MINE:kept\r\n${alarm}END:VEVENT\r\n`,
  ].join("\r\n");
  const { use, file } = await deployShipped({ "calendar.ics": `${theirs}END:VCALENDAR\r\n` });
  const zone = "Europe/Berlin";
  const title = `a,b;c\\d\nEND:VEVENT ${"é".repeat(80)}`;
  const create = (start, end, more) => call("create-event", { title, start, end, zone, ...more });

  const [created, twice, , listed, ...refusals] = await use(
    "calendar",
    create("2026-07-01T09:30", "2026-07-01T10:30"),
    create("2026-07-01T09:30", "2026-07-01T10:30"),
    create("2026-12-31", "2026-12-31", { title: "Off" }),
    call("list-events", { zone, from: "2026-07-01", days: 1 }),
    create("2026-03-29T02:30", "2026-03-29T04:00"),
    create("2026-10-25T02:30", "2026-10-25T04:00"),
    create("2026-02-30", "2026-03-01"),
    create("2026-07-02", "2026-07-01"),
    create("2026-07-01", "2026-07-01", { zone: "Mars/Base" }),
    call("update-event", { id: "weekly", zone, start: "2026-07-01", end: "2026-07-01" }),
  );
  expect(created).toContain("May clash with Wed 2026-07-01 09:00 to Wed 2026-07-01 10:00: Dentist");
  expect(twice).toContain("Already there");
  expect(listed).toMatch(/Events: 3.*RRULE:FREQ=WEEKLY.*Dentist.*09:30 to .* 10:30: a,b;c\\d END/s);
  expect(refusals).toEqual(
    ["does not exist", "occurs twice", "not a valid", "after the start", "zone database", "repeating"].map(
      (text) => expect.stringContaining(text),
    ),
  );
  const written = file("calendar.ics");
  expect(written.startsWith(theirs)).toBe(true);
  expect(written).not.toMatch(/[^\r]\n|\uFFFD/);
  for (const line of written.split("\r\n")) expect(Buffer.byteLength(line)).toBeLessThanOrEqual(75);
  expect(written.replaceAll("\r\n ", "")).toContain(
    `DTSTART:20260701T073000Z\r\nDTEND:20260701T083000Z\r\nSUMMARY:a\\,b\\;c\\\\d\\nEND:VEVENT ${"é".repeat(80)}\r\n`,
  );
  expect(written).toContain("DTSTART;VALUE=DATE:20261231\r\nDTEND;VALUE=DATE:20270101\r\n");

  const move = { start: "2026-01-08T09:00", end: "2026-01-08T09:45", description: "Check-up" };
  await use("calendar", call("update-event", { id: "dentist", zone, ...move }));
  const unstamped = (text) => text.replaceAll(/DTSTAMP:\d{8}T\d{6}Z\r\n/g, "");
  expect(unstamped(file("calendar.ics"))).toBe(
    unstamped(written)
      .replace(";TZID=America/New_York:20260701T030000\r\nDURATION:PT1H", ":20260108T080000Z")
      .replace(alarm, `DTEND:20260108T084500Z\r\nDESCRIPTION:Check-up\r\nSEQUENCE:1\r\n${alarm}`),
  );
});
