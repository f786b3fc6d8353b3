/** The build makes a style sheet's text its default export. */
declare module "*.css" {
  const text: string;
  export default text;
}
