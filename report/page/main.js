const pageName = settings.input.split("/").at(-1);
document.title = `${pageName} – tetfem ${run.live ? "live" : "report"}`;
byId("title").textContent = pageName;
byId("version").textContent = run.version;
const livePage = run.live && new LivePage();
const { viewer } = livePage?.display ?? startReport();
for (const warning of summary.warnings) addNotice("", `Warning: ${warning}`);
