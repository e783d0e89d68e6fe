// The gateway's messages name the command line's flags and commands. These are the console's words.

const IN_THE_CONSOLE = [
  [", or repeat the flag to use several", ""],
  [/ or pass --.*?\.(?=\s|$)/g, "."],
  [", or name the others with --labels", ""],
  ["`procuregraph sample` writes a sheet of rows to label", "the button below gives a sheet to label"],
  [". the button", ". The button"],
  ["`procuregraph sample`", "“Download a sheet to label”, on a new mission,"],
  ["`missions mistakes` shows them", "see “Mistakes” below"],
  ["`missions retry`", "“Retry” on its page"],
  ["pass --no-mix", "untick “Mix”"],
  ["without --mix", "without “Mix”"],
  ["--text-column", "“Text”"],
  ["--label-column", "“Label”"],
  ["--answer-key", "“Answer key”"],
  ["--sheet", "“Sheet”"],
  ["with --labels-checked", "with the box under “Columns”"],
  ["Define the labels with --instructions", "Add label definitions"],
  ["--instructions", "“Label definitions”"],
  ["--best-effort buys", "A retry with “Best effort” buys"],
  ["Raise --budget", "Raise the budget"],
  ["Allow more with --deadline", "Allow a later deadline"],
];

export const withoutFlags = (message) =>
  IN_THE_CONSOLE.reduce((text, [flag, name]) => text.replaceAll(flag, name), message);
