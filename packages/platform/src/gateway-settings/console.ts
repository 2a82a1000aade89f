import { z } from "zod";

export const consoleSettings = z.strictObject({});
