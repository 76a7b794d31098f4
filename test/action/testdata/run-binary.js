// Runs the binary as the Action's container would. act has no Docker here, and
// the runner gives a Node action the same environment.
const { spawnSync } = require("node:child_process");
process.exit(spawnSync(process.env.LOOPWARD_BINARY, JSON.parse(process.env.LOOPWARD_ARGS), { stdio: "inherit" }).status ?? 1);
