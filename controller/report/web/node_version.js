// Runs first for --format svg. As in svg.js, the reason for a refusal goes to standard output.

const MIN_NODE_VERSION = 26;

if (Number.parseInt(process.versions.node, 10) < MIN_NODE_VERSION) {
  process.stdout.write(
    `--format svg needs Node.js ${MIN_NODE_VERSION} or later, and ${process.execPath} is ${process.versions.node}. ` +
      "Put a newer node on the PATH, or use --format html, whose plots can each be saved as SVG",
  );
  process.exit(1);
}
