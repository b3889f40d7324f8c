/** `signed-assertion` is strands-robots 0.5.3; `override-code` is 0.5.2 and older. */
export const RESUME_SCHEMES = ['signed-assertion', 'override-code'] as const;
