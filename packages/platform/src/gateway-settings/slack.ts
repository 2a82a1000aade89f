import { z } from "zod";

export const slackSettings = z.strictObject({});
