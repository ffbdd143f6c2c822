// @ts-check
// Leads a browser that has signed in from the bare address to today. Unlike a cookie, its storage is one port's alone.

const base = localStorage.getItem("base");
if (base && location.pathname === "/") location.replace(base);
