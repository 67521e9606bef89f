import node from "@astrojs/node";
import react from "@astrojs/react";
import auditLog from "@emdash-cms/plugin-audit-log";
import { formsPlugin } from "@emdash-cms/plugin-forms";
import { defineConfig } from "astro/config";
import emdash from "cubbydb/emdash"; // in place of "emdash/astro"
import { sqlite } from "emdash/db";

export default defineConfig({
  output: "server",
  adapter: node({ mode: "standalone" }),
  integrations: [
    react(),
    emdash({
      database: sqlite({ url: "file:./data.db" }),
      plugins: [formsPlugin(), auditLog],
      // The forms plugin keeps its answers under `data`, and indexes none. These serve src/pages/inbox.astro.
      cubbydb: {
        extend: {
          "emdash-forms/submissions": {
            indexes: ["lower(data.email)", ["data.topics[]", "createdAt"]],
            search: { fields: ["data.message"], language: "english" },
          },
        },
      },
      // So that the site calls nothing outside this machine.
      registry: false,
      updateCheck: false,
      fonts: false,
    }),
  ],
});
