export { Client, type Paging } from "./client.ts";
