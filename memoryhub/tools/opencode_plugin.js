// Written by `memoryhub connect opencode`, and the same for everyone. It runs memoryhub's hooks.
import { spawn } from "node:child_process"

const COMMAND = []
const TIMEOUT_MS = 30_000

export const MemoryHub = async ({ directory }) => {
  // By session, so that the prompt stays the same from turn to turn and the provider can cache it.
  const briefings = new Map()
  const ingests = new Set()

  // Gives what the hook printed. It never fails: nothing here may stop the agent.
  const hook = (event, session_id) =>
    new Promise((resolve) => {
      const options = { cwd: directory, stdio: ["pipe", "pipe", "ignore"], timeout: TIMEOUT_MS }
      const child = spawn(COMMAND[0], [...COMMAND.slice(1), event], options)
      const chunks = []
      child.stdout.on("data", (chunk) => chunks.push(chunk))
      child.stdin.on("error", () => {})
      child.on("error", () => resolve(""))
      child.on("close", () => resolve(Buffer.concat(chunks).toString().trim()))
      child.stdin.end(JSON.stringify({ cwd: directory, session_id }))
    })

  return {
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      if (!sessionID) return
      if (!briefings.has(sessionID)) briefings.set(sessionID, hook("session-start", sessionID))
      const briefing = await briefings.get(sessionID)
      // Some providers take a single system message.
      if (briefing) system.push([system.pop(), briefing].filter(Boolean).join("\n\n"))
    },
    "experimental.session.compacting": async ({ sessionID }) => {
      await hook("pre-compact", sessionID)
    },
    event: async ({ event }) => {
      if (event.type === "session.compacted") briefings.delete(event.properties.sessionID)
      // A session has no end of its own: it may end whenever the agent stops.
      if (event.type === "session.idle") {
        const ingest = hook("session-end", event.properties.sessionID).then(() => ingests.delete(ingest))
        ingests.add(ingest)
      }
    },
    dispose: async () => {
      await Promise.all(ingests)
    },
  }
}
