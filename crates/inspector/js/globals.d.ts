// What vendor/dom-accessibility-api/bundle.js defines.
declare const domAccessibility: {
  getRole(element: Element): string | null;
  computeAccessibleName(
    element: Element,
    options: {
      computedStyleSupportsPseudoElements: boolean;
      getComputedStyle(element: Element, pseudo?: string): { getPropertyValue(property: string): string };
      hidden: boolean;
    },
  ): string;
};
